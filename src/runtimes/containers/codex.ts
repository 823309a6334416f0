import type { ResolvedAgent } from "../../config/types.js";
import { HOME } from "./mounts.js";

type Variables = Record<string, string | number | boolean | undefined>;

/** A program as a container is to run it. */
export interface ContainedProgram {
  argv: string[];
  variables: Variables;
  /** Whether it may only read its workspace. */
  isReadOnly?: boolean;
}

/** `codex exec`, changed so that it works in a container. */
export function containedCodex({ argv, variables }: ContainedProgram, { docker }: ResolvedAgent): ContainedProgram {
  const { OPENAI_API_KEY, CODEX_API_KEY, OPENAI_BASE_URL } = variables;
  // It reads neither OPENAI variable itself. A key would take the place of a login, and be billed instead.
  const hasLogin = docker?.volumes?.some((entry) => entry.split(":")[1] === `${HOME}/.codex/auth.json`);
  const key = CODEX_API_KEY || (hasLogin ? undefined : OPENAI_API_KEY);
  const endpoint = OPENAI_BASE_URL ? [`--config=openai_base_url=${JSON.stringify(OPENAI_BASE_URL)}`] : [];
  return {
    // Its own sandbox needs namespaces that a container may not make, and would fail every command. The container is the sandbox.
    argv: argv.flatMap((word) =>
      word.startsWith("--sandbox=") ? ["--sandbox=danger-full-access", ...endpoint] : word,
    ),
    variables: { ...variables, CODEX_API_KEY: key },
    isReadOnly: argv.includes("--sandbox=read-only"),
  };
}
