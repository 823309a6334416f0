import { programFault } from "../../adapters/processes/find-program.js";
import { type AgentProgram, DEFAULT_PROMPT } from "../program.js";
import { codexContainer } from "./container.js";
import { INSTALL_CODEX, invokeCodex } from "./invocation.js";
import { codexProtocol } from "./protocol.js";
import { findRollout, rolloutFolder } from "./rollouts.js";

const LOGIN = /^(?:OPENAI_|AZURE_OPENAI_|CODEX_(?:API_KEY|ACCESS_TOKEN)$)/;

export const codex: AgentProgram = {
  invoke: invokeCodex,
  checkInstalled({ working_directory: cwd = "." }, env) {
    const fault = programFault("codex", cwd, env.PATH);
    return fault ? { fault, fix: INSTALL_CODEX } : undefined;
  },
  protocol: codexProtocol,
  defaultPrompt: DEFAULT_PROMPT,
  loginVariables: async (env) => [
    ...Object.keys(env).filter((name) => LOGIN.test(name)),
    ...(await import("./config.js")).providerVariables(env),
  ],
  findTranscript: (sessionId, { cwd, env, disk, containerTranscripts }) =>
    findRollout(disk, containerTranscripts ?? rolloutFolder(cwd, env), sessionId),
  container: codexContainer,
};
