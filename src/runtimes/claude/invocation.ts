import { randomUUID } from "node:crypto";
import { findTranscript, transcriptFolder, transcriptPath } from "../../adapters/transcripts/location.js";
import { savedTotals } from "../../adapters/transcripts/totals.js";
import type { ResolvedAgent } from "../../config/types.js";
import type { JobSession } from "../../events/job.js";
import { type FileAccess, type Invocation, type InvocationRequest, inputFile } from "../program.js";
import { findClaude, INSTALL_CLAUDE, SDK_PACKAGE } from "./binary.js";
import { claudePermissions } from "./permissions.js";
import { claudeSettings, mcpConfig } from "./settings.js";

export function invokeClaude(request: InvocationRequest): Invocation {
  const { agent, env, from } = request;
  const program = request.containerTranscripts ? "claude" : findClaude(agent.runtime, env);
  if (!program) {
    const alternative = agent.runtime === "sdk" ? `, or \`npm install ${SDK_PACKAGE}\` beside herdbook` : "";
    return {
      obstacle: `\`claude\` is not on PATH. Install it with \`${INSTALL_CLAUDE}\`${alternative}`,
    };
  }
  const session = sessionFor(request);
  if (!session) return { obstacle: `Claude Code has no transcript of session ${from?.sessionId}` };

  // Host paths mean nothing in a container, where the mounts hide the files instead.
  const access = request.containerTranscripts ? { hidden: [], metadataFile: request.metadataFile } : request;
  const argv = [
    ...[program, "--print", "--output-format=stream-json", "--verbose"],
    ...claudeArguments(agent, access, (name, content) => inputFile(request, name, content)),
    ...asArguments({
      "max-turns": claudeSettings(agent).maxTurns,
      "max-budget-usd": request.capUsd,
      resume: from?.sessionId,
      "session-id": session.id === from?.sessionId ? undefined : session.id,
    }),
    ...(from?.fork ? ["--fork-session"] : []),
  ];
  return { argv, session };
}

/** Writes a private file and returns its path. Undefined if there is no content. */
export type StoreInput = (name: string, content?: string) => string | undefined;

/** The arguments that apply an agent's settings, in a job or at a terminal. */
export function claudeArguments(agent: ResolvedAgent, access: FileAccess, storeInput: StoreInput): string[] {
  const { plugins = [], ...settings } = claudeSettings(agent);
  return [
    ...asArguments({
      "permission-mode": settings.permissionMode,
      model: settings.model,
      tools: settings.tools,
      allowedTools: settings.allowedTools,
      disallowedTools: settings.disallowedTools,
      "setting-sources": settings.settingSources,
      settings: JSON.stringify(claudePermissions(access)),
      "system-prompt-file": storeInput("system-prompt", settings.systemPrompt),
      "mcp-config": storeInput("mcp.json", mcpConfig(agent)),
    }),
    ...plugins.map(({ path, skipMcpDiscovery }) => `--plugin-dir${skipMcpDiscovery ? "-no-mcp" : ""}=${path}`),
  ];
}

function asArguments(options: Record<string, string | number | string[] | undefined>): string[] {
  return Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : `--${name}=${[value].flat().join(",")}`,
  );
}

/** The id is chosen here, so that it is recorded even if the job is killed. */
function sessionFor({ cwd, env, disk, from, containerTranscripts }: InvocationRequest): JobSession | undefined {
  const folder = containerTranscripts ?? transcriptFolder(cwd, env);
  const id = randomUUID();
  const fresh = { id, transcript: transcriptPath(folder, id) };
  if (!from) return fresh;
  const transcript = findTranscript(disk, folder, from.sessionId);
  if (!transcript) return undefined;
  const origin = { from: from.sessionId, usageBefore: savedTotals(disk, transcript) };
  return from.fork ? { ...fresh, ...origin } : { id: from.sessionId, transcript, ...origin };
}
