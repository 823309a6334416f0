import { systemCode } from "./base.js";

/** A program's process could not be created. The message is worded to follow a colon. */
export class RunStartError extends Error {
  /** Only a system error's code is kept: its message can quote arguments, which can hold secrets. Others are rethrown. */
  static from(error: unknown): RunStartError {
    const code = systemCode(error) ?? (error as NodeJS.ErrnoException).code;
    if (!code) throw error;
    return new RunStartError(`its process could not be created (${code})`, { cause: error });
  }
}
