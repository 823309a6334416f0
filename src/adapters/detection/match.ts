import { basename } from "node:path";
import {
  INLINE_CODE_OPTION,
  INTERPRETER,
  LEADING_OPTIONS,
  OPTIONS_WITH_A_VALUE,
  SIGNATURES,
  type Signature,
} from "./signatures.js";

export interface Match {
  signature: Signature;
  parameters: string[];
  /** False for a helper, a host or a management command of that program. */
  isSession: boolean;
  isHost: boolean;
}

/**
 * Only the program counts, or the script that an interpreter runs, so `vim claude` is no agent.
 * `realPathOf` gives what really runs: the target of the script, or with none the process's executable.
 */
export function matchCommand(argv: string[], realPathOf: (script?: string) => string | undefined): Match | undefined {
  const index = INTERPRETER.test(basename(argv[0] ?? "")) ? scriptIndex(argv) : 0;
  const program = argv[index];
  if (program === undefined) return undefined;
  const name = basename(program);
  const signature = SIGNATURES.find(({ names, path, proof }) => {
    if (path?.test(program)) return true;
    return names.includes(name) && (!proof || proof.test(realPathOf(index > 0 ? program : undefined) ?? program));
  });
  if (!signature) return undefined;
  const parameters = argv.slice(index + 1);
  const subcommand =
    parameters.find((word, at) => !LEADING_OPTIONS.has(word) && !LEADING_OPTIONS.has(parameters[at - 1] ?? "")) ?? "";
  const isHost = signature.hosts?.includes(subcommand) ?? false;
  const isAside =
    isHost ||
    signature.notSessions?.includes(subcommand) ||
    parameters.some((word) => signature.helpers?.includes(word));
  return { signature, parameters, isSession: !isAside, isHost };
}

export function namedDirectory({ signature, parameters }: Match): string | undefined {
  for (const option of signature.directoryOptions ?? []) {
    const glued = option.startsWith("--") ? `${option}=` : option;
    const index = parameters.findIndex((word) => word === option || word.startsWith(glued));
    if (index >= 0) return parameters[index]?.slice(glued.length).replace(/^=/, "") || parameters[index + 1];
  }
  // The process may have changed into that directory, so a relative path cannot be resolved.
  return signature.takesDirectory && parameters[0]?.startsWith("/") ? parameters[0] : undefined;
}

/** `python -m aider` gives the module. -1 if there is no script. */
function scriptIndex(argv: string[]): number {
  for (let index = 1; index < argv.length; index++) {
    const word = argv[index] ?? "";
    if (INLINE_CODE_OPTION.test(word)) return -1;
    if (OPTIONS_WITH_A_VALUE.has(word)) index++;
    else if (!word.startsWith("-")) return index;
  }
  return -1;
}
