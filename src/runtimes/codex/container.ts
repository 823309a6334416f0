import type { ResolvedAgent } from "../../config/types.js";
import { CONTAINER_HOME, type ContainedProgram, type ContainerNeeds } from "../containers/needs.js";

export const codexContainer: ContainerNeeds = {
  variables: /^(?:OPENAI|CODEX)_API_KEY$|^OPENAI_BASE_URL$/,
  transcripts: ".codex/sessions",
  scratchFolders: [".codex"],
  adapt,
};

function adapt({ argv, variables }: ContainedProgram, { docker }: ResolvedAgent): ContainedProgram {
  const { OPENAI_API_KEY, CODEX_API_KEY, OPENAI_BASE_URL } = variables;
  // Codex ignores both OPENAI variables. The key is not passed beside a mounted login, which it would override.
  const hasLogin = docker?.volumes?.some((entry) => entry.split(":")[1] === `${CONTAINER_HOME}/.codex/auth.json`);
  const key = CODEX_API_KEY || (hasLogin ? undefined : OPENAI_API_KEY);
  const endpoint = OPENAI_BASE_URL ? [`--config=openai_base_url=${JSON.stringify(OPENAI_BASE_URL)}`] : [];
  return {
    // Codex's sandbox needs namespaces that a container may not create, so all commands would fail. The container
    // is the sandbox instead.
    argv: argv.flatMap((word) =>
      word.startsWith("--sandbox=") ? ["--sandbox=danger-full-access", ...endpoint] : word,
    ),
    variables: { ...variables, CODEX_API_KEY: key },
    isReadOnly: argv.includes("--sandbox=read-only"),
  };
}
