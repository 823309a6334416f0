import { FleetManagerError } from "./base.js";

export class BudgetReachedError extends FleetManagerError {
  readonly agentName: string;
  /** Which budget was reached, how much is spent, and when it resets. */
  readonly detail: string;

  constructor(agentName: string, detail: string) {
    super(`No job of "${agentName}" can start: ${detail}.`, { code: "BUDGET_REACHED" });
    this.agentName = agentName;
    this.detail = detail;
  }
}

export class WorkItemTakenError extends FleetManagerError {
  readonly itemId: string;
  readonly jobId: string;

  constructor(itemId: string, jobId: string) {
    super(`The work item ${itemId} is taken, by ${jobId}.`, { code: "WORK_ITEM_TAKEN" });
    this.itemId = itemId;
    this.jobId = jobId;
  }
}

/** The source could not be read, or has nothing to do. */
export class WorkSourceError extends FleetManagerError {
  readonly agentName: string;
  readonly detail: string;

  constructor(agentName: string, code: "WORK_SOURCE_EMPTY" | "WORK_SOURCE_FAILED", detail: string, cause?: unknown) {
    super(`No job of "${agentName}" was started: ${detail}.`, { code, cause });
    this.agentName = agentName;
    this.detail = detail;
  }
}

/** An outside service failed. The message is herdbook's own, and holds no URL, token or response body. */
export class ServiceError extends Error {
  constructor(
    message: string,
    /** Set only if a retry is safe and may help. It is the delay that the service asked for, or 0. */
    readonly waitMs?: number,
  ) {
    super(message);
  }
}
