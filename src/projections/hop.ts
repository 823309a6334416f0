import type { DispatchEventOf, Generation, HopEvent } from "../events/dispatch.js";
import type { ProcessIdentity } from "../events/process-identity.js";

/** One prompt to a role, and its answer. A hop that is queued does not exist yet. */
export interface Hop {
  readonly state: "sending" | "submitted" | "accepted" | "delivery_unknown";
  readonly nonceHash: string;
  readonly generation: Generation;
  readonly sentAt: string;
  readonly deadline: string;
  readonly rules?: string;
  readonly fault?: string;
  readonly doubt?: DispatchEventOf<"hop.doubted">["reason"];
  readonly acceptedAt?: string;
  readonly process?: ProcessIdentity;
}

export function evolveHop(hop: Hop | undefined, event: HopEvent, at: string): Hop | undefined {
  switch (event.type) {
    case "hop.sent": {
      const { nonceHash, generation, deadline, rules } = event;
      return { state: "sending", nonceHash, generation, sentAt: at, deadline, rules };
    }
    case "hop.submitted":
      return hop && { ...hop, state: "submitted", fault: event.fault };
    case "hop.refused":
      return undefined;
    case "hop.doubted":
      return hop && { ...hop, state: "delivery_unknown", doubt: event.reason };
    case "hop.accepted":
      return hop && { ...hop, state: "accepted", doubt: undefined, acceptedAt: at, process: event.process };
  }
}

export function isInFlight(hop: Hop | undefined): boolean {
  return hop?.state === "sending" || hop?.state === "submitted";
}

/** Herdr cannot always name the process, and then the terminal alone decides. */
export function isSameGeneration(a: Generation, b: Generation): boolean {
  return a.terminal === b.terminal && (a.pid ?? b.pid) === (b.pid ?? a.pid);
}
