import { FleetManagerError, type FleetManagerErrorCode, toError } from "./base.js";

/** The ledger cannot be trusted in its current state, so no decision may be based on it. */
export class LedgerError extends FleetManagerError {
  readonly path: string;

  constructor(message: string, path: string, code: FleetManagerErrorCode, cause?: unknown) {
    super(message, { code, cause });
    this.path = path;
  }
}

/** Whether the ledger error is permanent. A full disk or a shortage of descriptors may be temporary. */
export function isLedgerLost(error: unknown): boolean {
  return error instanceof LedgerError && error.cause === undefined;
}

export class LedgerDamagedError extends LedgerError {
  readonly line: number;

  constructor(path: string, line: number, fault: string) {
    super(
      `The ledger is damaged at ${path}:${line}: ${fault}. Nothing was changed. See \`herdbook doctor\`.`,
      path,
      "LEDGER_DAMAGED",
    );
    this.line = line;
  }
}

export class LedgerUnavailableError extends LedgerError {
  constructor(path: string, fault: string, cause?: unknown) {
    super(`The ledger ${path} ${fault}`, path, "LEDGER_UNAVAILABLE", cause);
  }
}

export class LedgerTooNewError extends LedgerError {
  constructor(path: string, found: string) {
    super(`The ledger ${path} has ${found}, which this herdbook does not know: upgrade it.`, path, "LEDGER_TOO_NEW");
  }
}

/** The write or its fsync failed. The commit may or may not be in the ledger. */
export class CommitOutcomeUnknownError extends FleetManagerError {
  constructor(path: string, cause: unknown) {
    super(`Writing to the ledger ${path} failed, so the outcome is unknown: ${toError(cause).message}`, {
      code: "COMMIT_OUTCOME_UNKNOWN",
      cause,
    });
  }
}
