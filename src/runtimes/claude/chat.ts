import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import type { Options, SDKUserMessage } from "@anthropic-ai/claude-agent-sdk";
import type { Host } from "../../adapters/host.js";
import { terminate } from "../../adapters/processes/terminate.js";
import { runningBuild } from "../../adapters/program/running-build.js";
import { FleetManagerError, toError } from "../../errors/base.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import type { ChatSession } from "../chat-types.js";
import { type ChatRequest, inputFile } from "../program.js";
import { SDK_PACKAGE } from "./binary.js";
import { injectedServer, type Sdk } from "./injected-server.js";
import { claudePermissions } from "./permissions.js";
import { claudeSettings, mcpConfig } from "./settings.js";

const CHAT_VARIABLE = "HERDBOOK_CHAT_ID";
const GRACE_MS = 5000;

/** A live Claude Code session through the Agent SDK. However it ends, its processes are ended with it. */
export async function openChat(host: Host, request: ChatRequest): Promise<ChatSession> {
  const sdk = await loadSdk();
  const options = await optionsFor(sdk, request);
  // The SDK would put MCP credentials on the command line. Claude Code has read this file once it answers.
  const file = inputFile({ ...request, disk: host.disk }, "mcp.json", mcpConfig(request.agent));
  return connect(host, sdk, { ...options, extraArgs: file ? { "mcp-config": file } : {} }, request);
}

async function connect(host: Host, sdk: Sdk, options: Options, request: ChatRequest): Promise<ChatSession> {
  const chatId = randomUUID();
  const input = new PassThrough({ objectMode: true });
  let child: ProcessIdentity | undefined;
  let lastStderr = "";
  let closed: Promise<void> | undefined;

  const query = sdk.query({
    prompt: input,
    options: {
      ...options,
      env: { ...request.env, [CHAT_VARIABLE]: chatId },

      // Spawned here to get its process identity, which `close` needs to end the whole tree.
      spawnClaudeCodeProcess({ command, args, cwd, env }) {
        const spawned = spawn(command, args, { cwd, env });
        spawned.stderr.on("data", (chunk) => (lastStderr = String(chunk).trim()));
        child = spawned.pid ? host.processes.identify(spawned.pid) : undefined;
        return spawned;
      },
    },
  });

  async function shutDown(): Promise<void> {
    // Started first, so that the process tree is listed before its root exits.
    const ended = child && terminate(host, child, `${CHAT_VARIABLE}=${chatId}`, () => GRACE_MS);
    input.end();
    query.close();
    await ended;
    await request.onClosed();
  }
  const close = () => (closed ??= shutDown());
  const chatError = (cause: unknown) =>
    new FleetManagerError(`The chat session failed: ${toError(cause).message}${lastStderr && `: ${lastStderr}`}`, {
      cause,
    });

  async function* messages() {
    try {
      for await (const message of query) yield message;
    } catch (error) {
      if (!closed) throw chatError(error);
    } finally {
      await close();
    }
  }

  async function send(content: string): Promise<void> {
    if (closed) throw new FleetManagerError("The chat session is closed.");
    const message: SDKUserMessage = { type: "user", message: { role: "user", content }, parent_tool_use_id: null };
    input.write(message);
  }

  try {
    await query.initializationResult();
  } catch (error) {
    await close();
    throw chatError(error);
  }
  if (request.prompt) await send(request.prompt);
  return {
    messages: messages(),
    send,
    interrupt: async () => void (await query.interrupt()),
    listCommands: () => query.supportedCommands(),
    setModel: (model) => query.setModel(model),
    stopTask: (taskId) => query.stopTask(taskId),
    close,
  };
}

async function loadSdk(): Promise<Sdk> {
  try {
    return await runningBuild().importPackage<Sdk>(SDK_PACKAGE);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    const message = `Live chat sessions need the Claude Agent SDK. Install it with: npm install ${SDK_PACKAGE}`;
    throw new FleetManagerError(message, { code: "SDK_NOT_INSTALLED", cause });
  }
}

async function optionsFor(sdk: Sdk, request: ChatRequest): Promise<Options> {
  const { agent, cwd, resume, systemPromptAppend: append, includePartialMessages } = request;
  const { systemPrompt, allowedTools = [], permissionMode, ...settings } = claudeSettings(agent);
  const injected = Object.entries(request.injectedMcpServers ?? {});
  const servers = await Promise.all(
    injected.map(async ([name, server]) => [name, await injectedServer(sdk, server)] as const),
  );
  return {
    ...settings,
    cwd,
    settings: claudePermissions(request),
    settingsDelivery: "initialize",
    ...(resume ? { resume } : { sessionId: request.sessionId }),
    includePartialMessages,
    permissionMode: permissionMode as Options["permissionMode"],
    allowDangerouslySkipPermissions: permissionMode === "bypassPermissions",
    systemPrompt: systemPrompt
      ? [systemPrompt, append].filter(Boolean).join("\n\n")
      : { type: "preset", preset: "claude_code", append },
    mcpServers: Object.fromEntries(servers),
    // Injected tools are allowed in advance, since nobody is there to approve them.
    allowedTools: [...allowedTools, ...injected.map(([name]) => `mcp__${name}__*`)],
  };
}
