import type { ResolvedAgent } from "../../config/types.js";
import type { FileAccess } from "../program.js";
import { findClaude } from "./binary.js";
import { claudeArguments, type StoreInput } from "./invocation.js";

/** The command that resumes a session interactively, with the agent's settings. Undefined if Claude Code is not installed. */
export function terminalCommand(
  agent: ResolvedAgent,
  sessionId: string,
  { access, env, storeInput }: { access: FileAccess; env: NodeJS.ProcessEnv; storeInput: StoreInput },
): [program: string, ...parameters: string[]] | undefined {
  // A person expects their own `claude`, whatever the agent's runtime.
  const program = findClaude("cli", env) ?? findClaude("sdk", env);
  return program ? [program, ...claudeArguments(agent, access, storeInput), "--resume", sessionId] : undefined;
}
