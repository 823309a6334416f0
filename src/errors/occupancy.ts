import { FleetManagerError } from "./base.js";

/** The lease that blocks a request. */
export interface Blocker {
  leaseId: string;
  workspace: string;
  owner: string;
  /** `null` for a lease that lasts as long as a process. */
  expiresAt: string | null;
}

/** Another party has a live lease on the workspace, or on one that overlaps it. */
export class WorkspaceOccupiedError extends FleetManagerError implements Blocker {
  readonly leaseId: string;
  readonly workspace: string;
  readonly owner: string;
  readonly expiresAt: string | null;

  constructor(message: string, { leaseId, workspace, owner, expiresAt }: Blocker) {
    super(message, { code: "WORKSPACE_OCCUPIED" });
    this.leaseId = leaseId;
    this.workspace = workspace;
    this.owner = owner;
    this.expiresAt = expiresAt;
  }
}

/** A release that does not name the caller's own current lease. */
export class ReleaseConflictError extends FleetManagerError {
  constructor(message: string) {
    super(message, { code: "RELEASE_CONFLICT" });
  }
}
