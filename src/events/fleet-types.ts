import type { FleetEvent } from "./fleet.js";

// Listed apart from the schemas, which only a writer loads. The compiler keeps the two in step.
const TYPES: Record<FleetEvent["type"], true> = {
  "ledger.repaired": true,
  "fleet.configured": true,
  "fleet.reload_requested": true,
  "fleet.reloaded": true,
  "fleet.reload_refused": true,
  "agent.configured": true,
  "agent.removed": true,
  "supervisor.started": true,
  "supervisor.stop_requested": true,
  "supervisor.stopped": true,
  "schedule.enabled": true,
  "schedule.disabled": true,
  "schedule.armed": true,
  "schedule.fired": true,
  "schedule.skipped": true,
  "schedule.dropped": true,
  "schedule.imported": true,
  "session.named": true,
  "session.deleted": true,
  "session.opened": true,
  "session.closed": true,
  "import.started": true,
  "import.completed": true,
  "job.started": true,
  "job.adopted": true,
  "job.stop_requested": true,
  "job.ended": true,
};

export const FLEET_EVENT_TYPES: ReadonlySet<string> = new Set(Object.keys(TYPES));
