import type { Workspace } from "../events/claims.js";

/** A workflow as its own records describe it: a delegate workflow, or a `fleet run`. */
export interface WorkflowRecord {
  id: string;
  source: "delegate" | "fleet";
  workspace: Workspace;
  /** Absent if the record has been created but is still empty. */
  status?: string;
  updatedAt: string;
  /** Set only if the process table has the same supervisor process that the record names. */
  supervisorPid?: number;
  /** Its supervisor cannot be seen from here, and may still be alive. */
  isUnseen?: boolean;
}

export type WorkflowState = "live" | "stalled" | "historical";

const TERMINAL = new Set(["succeeded", "failed", "killed", "cancelled", "dry_run", "lost"]);

/** A record is never trusted over the process table: one that says "running" with no supervisor is stalled. */
export function workflowStateOf(record: WorkflowRecord, now: number, historyAfterMs: number): WorkflowState {
  if (record.status === undefined)
    return now - Date.parse(record.updatedAt) > historyAfterMs ? "historical" : "stalled";
  if (TERMINAL.has(record.status)) return "historical";
  return record.supervisorPid !== undefined || record.isUnseen ? "live" : "stalled";
}
