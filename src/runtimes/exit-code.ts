import { constants } from "node:os";
import type { ProgramOutcome } from "./program.js";

/** How a run went, judged by its exit code alone. */
export function outcomeOfExit(program: string, code: number | undefined): ProgramOutcome {
  if (code === 0) return { reason: "success" };
  return { reason: "error", error: `${program} exited with status ${code}${meaningOf(code ?? 0)}` };
}

function meaningOf(code: number): string {
  if (code === 126) return " (it could not be executed)";
  if (code === 127) return " (a program was not found)";
  const signal = Object.entries(constants.signals).find(([, number]) => number + 128 === code);
  return signal ? ` (${signal[0]})` : "";
}
