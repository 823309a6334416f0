import type { ProgramOutcome } from "./program.js";

/** `login` says how to mend a refused credential. */
export function apiFailure(kind: string, status: number | undefined, login: string): ProgramOutcome {
  const advice = kind === "authentication_failed" ? `. ${login}` : "";
  return {
    reason: "error",
    error: `API error${status ? ` ${status}` : ""} (${kind})${advice}`,
    apiError: { kind, status },
  };
}
