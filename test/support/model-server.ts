import { createRequire } from "node:module";
import { dirname } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { sandbox } from "./sandbox.js";

const platformPackage = `@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}`;
export const CLAUDE_FOLDER = dirname(createRequire(import.meta.url).resolve(`${platformPackage}/claude`));

const usage = { input_tokens: 100, output_tokens: 50 };

/** A fleet for real agent programs: a clean environment, a private home, a made-up key and a model on loopback. */
export async function modelSandbox(config, { env = {} } = {}) {
  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  await mock.start();
  onTestFinished(() => mock.stop());
  const box = sandbox(config, {
    env: {
      PATH: `${CLAUDE_FOLDER}:${dirname(process.execPath)}:/usr/bin:/bin`,
      ANTHROPIC_BASE_URL: mock.url,
      ANTHROPIC_API_KEY: "sk-ant-made-up",
      CLAUDE_CODE_MAX_RETRIES: "0",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_AUTOUPDATER: "1",
      AWS_EC2_METADATA_DISABLED: "true",
      ...env,
    },
  });
  box.write("tmp/.keep");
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
