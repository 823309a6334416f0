import { CommanderError } from "commander";
import { FleetManagerError, systemCode, toError } from "../../../errors/base.js";
import { colors, note, plain, printJson } from "../../shared/terminal.js";

/** What to do next at the command line, which the library's messages cannot say. */
const HINTS: Record<string, string> = {
  JOB_NOT_FOUND: "`herdbook jobs` lists the jobs with their ids.",
  WORKSPACE_OCCUPIED:
    "Wait, or ask its owner. `fleet status` shows who is there, and `workspace_claim: off` is for an agent that only reads.",
};

/** Prints an error, and returns the exit status. Only a bug in herdbook itself gets a stack trace. */
export function reportFailure(thrown: unknown, asJson: boolean): number {
  const error = toError(thrown);
  const isUsage = error instanceof CommanderError;
  const known = error instanceof FleetManagerError ? error.code : systemCode(error);
  const code = isUsage ? "USAGE_ERROR" : (known ?? "UNEXPECTED_ERROR");
  if (asJson) {
    const { name: _name, ...details } = error instanceof FleetManagerError ? error : { name: "" };
    printJson({ error: { ...details, code, message: error.message.replace(/^error: /, "") } });
  }
  // Commander has already printed its own message.
  if (!isUsage) note(`${colors.stderr.red("error:")} ${plain(known ? error.message : (error.stack ?? error.message))}`);
  if (HINTS[code]) note(HINTS[code]);
  if (code === "WORKSPACE_OCCUPIED") return 3;
  return isUsage || code === "INVALID_ARGUMENT" ? 2 : 1;
}
