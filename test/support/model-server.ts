import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { offlineClaudeEnv } from "./claude-env.js";
import { ROOT, sandbox } from "./sandbox.js";

const platformPackage = `@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}`;
const CLAUDE_FOLDER = dirname(createRequire(import.meta.url).resolve(`${platformPackage}/claude`));

const usage = { input_tokens: 100, output_tokens: 50 };

const OFFLINE_FEATURES = [
  "plugins",
  "remote_plugin",
  "apps",
  "daemon_auto_start",
  "daemon_updates",
  "unbounded_connection_retries",
];
const codexConfig = (url) =>
  [
    'model = "mock-model"',
    'model_provider = "mock"',
    "check_for_update_on_startup = false",
    "analytics.enabled = false",
    "feedback.enabled = false",
    ...OFFLINE_FEATURES.map((feature) => `features.${feature} = false`),
    `model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_API_KEY", wire_api = "responses", request_max_retries = 0, stream_max_retries = 0 }`,
  ].join("\n");

/** A fleet for real agent programs: a clean environment, a private home, a made-up key and a model on loopback. */
export async function modelSandbox(config, { env = {} } = {}) {
  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  await mock.start();
  onTestFinished(() => mock.stop());
  const box = sandbox(config, {
    env: {
      PATH: `${CLAUDE_FOLDER}:${join(ROOT, "node_modules/.bin")}:${dirname(process.execPath)}:/usr/bin:/bin`,
      ...offlineClaudeEnv(mock.url),
      MOCK_API_KEY: "made-up",
      CLAUDE_CODE_MAX_RETRIES: "0",
      ...env,
    },
  });
  box.write("tmp/.keep");
  box.write("home/.codex/config.toml", codexConfig(mock.url));
  Object.assign(box.env, {
    TMPDIR: box.path("tmp"),
    CLAUDE_CODE_TMPDIR: box.path("tmp"),
    XDG_RUNTIME_DIR: box.path("tmp"),
  });

  const toolCall = (name, input) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }], usage });
  const model = {
    mock,
    says: (userMessage, content) => mock.on({ userMessage }, { content, usage }),
    /** With no reply, it calls the tool for ever. */
    calls(userMessage, name, input, reply?) {
      if (reply) mock.on({ userMessage, hasToolResult: true }, { content: reply, usage });
      mock.on({ userMessage }, toolCall(name, input));
    },
    requests: () => mock.getRequests().map(({ body }) => body),
  };
  return { box, model };
}
