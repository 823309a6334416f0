import type { ProgramOutcome } from "./program.js";

/** The outcome of a job that the model's API refused. `loginAdvice` is added if authentication failed. */
export function apiFailure(kind: string, status: number | undefined, loginAdvice: string): ProgramOutcome {
  const advice = kind === "authentication_failed" ? `. ${loginAdvice}` : "";
  return {
    reason: "error",
    error: `API error${status ? ` ${status}` : ""} (${kind})${advice}`,
    apiError: { kind, status },
  };
}
