import type { Workspace } from "../events/claims.js";

/** A workflow as its own records have it: one of delegate's, or a `fleet run`. */
export interface WorkflowRecord {
  id: string;
  source: "delegate" | "fleet";
  workspace: Workspace;
  /** Absent where the record has been begun and holds nothing yet. */
  status?: string;
  updatedAt: string;
  /** Set only if the process table has the very supervisor that the record names. */
  supervisorPid?: number;
  /** Its supervisor is out of sight, which is not the same as gone. */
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
