import type { FleetEvent } from "../events/fleet.js";

/** What the ledger says of a chat session. Its content is in its transcript. */
export interface SessionFacts {
  /** `null` once a name has been cleared. */
  name?: string | null;
  createdByJobId?: string;
  /** The agent of that job. */
  agent?: string;
}

export function sessionIdOf(event: FleetEvent): string | undefined {
  if (event.type === "job.started") return event.session?.id;
  return "sessionId" in event ? event.sessionId : undefined;
}

/** Folds the events of one session. */
export function evolveSession(facts: SessionFacts, event: FleetEvent): SessionFacts {
  switch (event.type) {
    case "session.named":
      return { ...facts, name: event.name ?? null };
    case "session.deleted":
      return {};
    case "job.started": {
      const isResumed = event.session?.from === event.session?.id;
      return isResumed || facts.createdByJobId
        ? facts
        : { name: facts.name, createdByJobId: event.jobId, agent: event.agent };
    }
    default:
      return facts;
  }
}
