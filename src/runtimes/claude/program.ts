import { findTranscript, transcriptFolder } from "../../adapters/transcripts/location.js";
import { type AgentProgram, DEFAULT_PROMPT } from "../program.js";
import { findClaude, INSTALL_CLAUDE, SDK_PACKAGE } from "./binary.js";
import { invokeClaude } from "./invocation.js";
import { claudeOutputs } from "./output.js";
import { ClaudeVerdict } from "./verdict.js";

/** Includes the logins of the clouds that serve Claude, since a settings file may choose one. */
const LOGIN = /^(?:ANTHROPIC_|CLAUDE_CODE_|AWS_|AZURE_(?:CLIENT|TENANT|USERNAME|PASSWORD)|GOOGLE_APPLICATION_)/;

const claude: AgentProgram = {
  invoke: invokeClaude,
  checkInstalled: ({ runtime }, env) =>
    findClaude(runtime, env) ? undefined : { fault: "its program, claude, is not on PATH", fix: INSTALL_CLAUDE },
  protocol: { outputsOf: claudeOutputs, verdict: (session, disk) => new ClaudeVerdict(session, disk) },
  defaultPrompt: DEFAULT_PROMPT,
  loginVariables: async (env) => Object.keys(env).filter((name) => LOGIN.test(name)),
  findTranscript: (sessionId, { cwd, env, disk, containerTranscripts }) =>
    findTranscript(disk, containerTranscripts ?? transcriptFolder(cwd, env), sessionId),
  openChat: async (host, request) => (await import("./chat.js")).openChat(host, request),
  container: {
    variables: /^(?:ANTHROPIC_\w+|CLAUDE_CODE_(?:OAUTH_TOKEN|USE_\w+))$/,
    transcripts: ".claude/projects/-workspace",
  },
};

// Both run Claude Code. They differ in which copy of it they prefer, and in the default `setting_sources`.

export const claudeSdk: AgentProgram = {
  ...claude,
  changeFromHerdctl: ({ runtime }, env) =>
    findClaude(runtime, env)
      ? undefined
      : `herdctl carried Claude Code and herdbook does not. Without \`claude\` on PATH or \`npm install ${SDK_PACKAGE}\`, these will not start`,
};

export const claudeCli: AgentProgram = {
  ...claude,
  changeFromHerdctl: ({ max_turns }) => (max_turns ? "max_turns now holds on the cli runtime" : undefined),
};
