import { FleetManagerError, systemCode } from "./base.js";

/** A program's process could not be created. The message is worded to follow a colon. */
export class RunStartError extends Error {
  /** Only a system error's code is kept: its message can quote arguments, which can hold secrets. Others are rethrown. */
  static from(error: unknown): RunStartError {
    const code = systemCode(error) ?? (error as NodeJS.ErrnoException).code;
    if (!code) throw error;
    return new RunStartError(`its process could not be created (${code})`, { cause: error });
  }

  /** For a `catch`: makes a whole sentence of this error, about `subject`. Others are rethrown. */
  static explain(subject: string): (error: unknown) => never {
    return (error) => {
      if (!(error instanceof RunStartError)) throw error;
      throw new FleetManagerError(`${subject} was not started: ${error.message}.`, { cause: error });
    };
  }
}
