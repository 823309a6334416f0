import { herdctlProtocol } from "../adapters/herdctl/output.js";
import { programFault } from "../adapters/processes/find-program.js";
import { findTranscript, transcriptFolder } from "../adapters/transcripts/location.js";
import type { JobStarted } from "../events/job.js";
import type { Runtime } from "../events/runtime.js";
import { invokeClaude } from "./claude-invocation.js";
import { claudeOutputs } from "./claude-output.js";
import { ClaudeVerdict } from "./claude-verdict.js";
import { invokeCodex } from "./codex-invocation.js";
import { codexProtocol } from "./codex-protocol.js";
import { findRollout, rolloutFolder } from "./codex-rollouts.js";
import type { AgentProgram, Protocol } from "./program.js";

const defaultPrompt = "Execute your configured task";

// These are never withheld from a model, so they must not match a hook's token such as `CLAUDE_SLACK_TOKEN`.
/** With the logins of the clouds that serve Claude, which a settings file may choose. */
const CLAUDE_LOGIN = /^(?:ANTHROPIC_|CLAUDE_CODE_|AWS_|AZURE_(?:CLIENT|TENANT|USERNAME|PASSWORD)|GOOGLE_APPLICATION_)/;
const CODEX_LOGIN = /^(?:OPENAI_|AZURE_OPENAI_|CODEX_(?:API_KEY|ACCESS_TOKEN)$)/;

const claude: AgentProgram = {
  invoke: invokeClaude,
  loginVariables: async (env) => Object.keys(env).filter((name) => CLAUDE_LOGIN.test(name)),
  findTranscript: (sessionId, { cwd, env, disk, containerTranscripts }) =>
    findTranscript(disk, containerTranscripts ?? transcriptFolder(cwd, env), sessionId),
  defaultPrompt,
  protocol: { outputsOf: claudeOutputs, verdict: (session, disk) => new ClaudeVerdict(session, disk) },
};

export const PROGRAMS: Record<Runtime, AgentProgram> = {
  sdk: claude,
  cli: claude,
  codex: {
    invoke: invokeCodex,
    loginVariables: async (env) => [
      ...Object.keys(env).filter((name) => CODEX_LOGIN.test(name)),
      ...(await import("./codex-config.js")).providerVariables(env),
    ],
    findTranscript: (sessionId, { cwd, env, disk, containerTranscripts }) =>
      findRollout(disk, containerTranscripts ?? rolloutFolder(cwd, env), sessionId),
    defaultPrompt,
    protocol: codexProtocol,
  },
  command: {
    invoke({ agent, from, cwd, env, containerTranscripts }) {
      if (from) return { obstacle: "a command agent has no chat session to go on from" };
      const argv = agent.command ?? [];
      // The program goes unnamed, since a variable may have been filled into it.
      const isMissing = !containerTranscripts && programFault(argv[0] ?? "", cwd, env.PATH);
      return isMissing
        ? { obstacle: "the first word of its `command` is not on PATH, or is not an executable file" }
        : { argv };
    },
  },
};

/** How to read a job's stdout. Nothing if it is plain text. */
export function protocolOf({ runtime, imported }: JobStarted): Protocol | undefined {
  return imported ? herdctlProtocol : PROGRAMS[runtime].protocol;
}
