import type { DispatchEvent } from "../events/dispatch.js";
import type { ProcessIdentity } from "../events/process-identity.js";

/** The recorded history of a role's starts. Only Herdr knows whether the role is running now. */
export interface RoleRecord {
  readonly starter?: ProcessIdentity;
  readonly starts?: number;
  /** Starts since the last that succeeded. */
  readonly attempts: number;
  readonly paneId?: string;
  readonly terminal?: string;
  readonly pid?: number;
  readonly receipt?: string;
  readonly vacated?: { terminal: string; at: string };
}

export function evolveRole(
  record: RoleRecord = { attempts: 0 },
  event: Extract<DispatchEvent, { role: string }>,
  at: string,
): RoleRecord {
  switch (event.type) {
    case "role.starting":
      return { ...record, starter: event.process, starts: (record.starts ?? 0) + 1, attempts: record.attempts + 1 };
    case "role.placed":
      return { ...record, paneId: event.paneId, terminal: event.terminal, vacated: undefined };
    case "role.started":
      return {
        ...record,
        starter: undefined,
        attempts: 0,
        pid: event.generation.pid,
        receipt: event.receipt ?? record.receipt,
      };
    case "role.start_failed":
      return { ...record, starter: undefined };
    case "role.vacated":
      return { ...record, vacated: { terminal: event.terminal, at } };
  }
}
