import { CommanderError } from "commander";
import { FleetManagerError, InvalidArgumentError, systemCode, toError } from "../../errors/base.js";
import { ConfigurationError } from "../../errors/config.js";
import { DispatchError } from "../../errors/dispatch.js";
import { note, plain } from "../shared/terminal.js";

/** Prints `code: message`, and returns the exit status. Only a bug in herdbook itself gets a stack trace. */
export function reportFailure(thrown: unknown): number {
  const error = toError(thrown);
  // Commander has already printed its own message.
  if (error instanceof CommanderError) return 2;
  const usage =
    error instanceof ConfigurationError
      ? "invalid_configuration"
      : error instanceof InvalidArgumentError
        ? "usage_error"
        : undefined;
  const code = usage ?? codeOf(error);
  note(plain(`${code ?? "internal_error"}: ${code ? error.message : error.stack}`));
  return usage ? 2 : 1;
}

function codeOf(error: Error): string | undefined {
  if (error instanceof DispatchError) return error.code;
  if (error instanceof FleetManagerError)
    return error.code === "FLEET_MANAGER_ERROR" ? "operation_failed" : error.code.toLowerCase();
  return systemCode(error) && "system_error";
}
