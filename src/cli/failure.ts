import { CommanderError } from "commander";
import { FleetManagerError, systemCode, toError } from "../errors/base.js";
import { colors, note, plain, printJson } from "./terminal.js";

/** Prints an error, and gives the exit status. Only a fault in herdbook itself gets a stack trace. */
export function reportFailure(thrown: unknown, asJson: boolean): number {
  const error = toError(thrown);
  const isUsage = error instanceof CommanderError;
  const known = error instanceof FleetManagerError ? error.code : systemCode(error);
  const code = isUsage ? "USAGE_ERROR" : (known ?? "UNEXPECTED_ERROR");
  if (asJson) {
    const { name: _name, ...details } = error instanceof FleetManagerError ? error : { name: "" };
    printJson({ error: { ...details, code, message: error.message.replace(/^error: /, "") } });
  }
  // Commander has already printed its own.
  if (!isUsage) note(`${colors.stderr.red("error:")} ${plain(known ? error.message : (error.stack ?? error.message))}`);
  if (code === "WORKSPACE_OCCUPIED") {
    note(
      "Wait, or ask its owner. `fleet status` shows who is there, and `workspace_claim: off` is for an agent that only reads.",
    );
    return 3;
  }
  return isUsage || code === "INVALID_ARGUMENT" ? 2 : 1;
}
