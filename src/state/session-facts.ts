import { fleetKey } from "../projections/keys.js";
import { evolveSession, type SessionFacts } from "../projections/session.js";
import type { FleetStore } from "./fleet-store.js";

/** What the ledger says about a chat session, as of its last read. */
export function sessionFacts({ ledger }: FleetStore, sessionId: string): SessionFacts {
  return [...ledger.find(fleetKey.session(sessionId))].reduceRight(
    (facts, { event }) => evolveSession(facts, event),
    {},
  );
}
