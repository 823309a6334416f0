import { conflict } from "../errors/dispatch.js";
import { isoTime } from "../events/commit.js";
import type { DispatchEvent, Generation, Stage } from "../events/dispatch.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import { currentHop, type Delivery, holdsProject, stageOf } from "../projections/delivery.js";
import type { DispatchState } from "../projections/dispatch.js";
import { type Hop, isInFlight, isSameGeneration } from "../projections/hop.js";

/** A hop's place. Readiness has no delivery. */
export interface Leg {
  stage: Stage;
  delivery?: Delivery;
}

export type SentLeg = Leg & { hop: Hop };

/** The role that a hop is sent to, as it is now. */
export interface Addressee {
  generation: Generation;
  /** A digest of the rules that the Computer role must have read. */
  rules: string;
}

/** The hops that have been sent and not accepted. Their nonces are the only live ones. */
export function openLegs({ readiness, deliveries }: DispatchState): SentLeg[] {
  const legs: SentLeg[] = readiness && readiness.state !== "accepted" ? [{ stage: "ready", hop: readiness }] : [];
  for (const delivery of deliveries.values()) {
    const [stage, hop] = [stageOf(delivery), currentHop(delivery)];
    if (hop && stage !== "handler") legs.push({ stage, delivery, hop });
  }
  return legs;
}

/** The next hop for each free project. */
export function dueProjectLegs({ deliveries }: DispatchState): Leg[] {
  const all = [...deliveries.values()];
  const taken = new Set(all.filter(holdsProject).map(({ payload }) => payload.project));
  return all.flatMap((delivery) => {
    if (!isQueuedAt(delivery, "project-consume") || taken.has(delivery.payload.project)) return [];
    taken.add(delivery.payload.project);
    return { stage: "project-consume", delivery };
  });
}

/** What waits for the Computer role: results before new events. */
export function queuedComputerLeg({ deliveries }: DispatchState): Leg | undefined {
  for (const stage of ["computer-complete", "consume"] as const) {
    for (const delivery of deliveries.values()) if (isQueuedAt(delivery, stage)) return { stage, delivery };
  }
  return undefined;
}

/** One hop at a time. An uncertain one does not keep the rest waiting, unless it is the readiness that they rest on. */
export function dueComputerLeg(state: DispatchState, { generation, rules }: Addressee): Leg | undefined {
  if (openLegs(state).some(({ stage, hop }) => stage !== "project-consume" && isInFlight(hop))) return undefined;
  const { readiness } = state;
  if (readiness?.rules !== rules || !isSameGeneration(readiness.generation, generation)) return { stage: "ready" };
  return readiness.state === "accepted" ? queuedComputerLeg(state) : undefined;
}

export interface SendHop extends Leg, Addressee {
  nonceHash: string;
  timeoutMs: number;
  /** A built-in role answers in the same commit, so no crash can leave its hop in doubt. */
  isAnsweredAtOnce: boolean;
}

/** No events if the hop is no longer due. */
export function sendHop(state: DispatchState, command: SendHop, now: number): DispatchEvent[] {
  const { stage, generation, rules, nonceHash } = command;
  const eventId = command.delivery?.eventId;
  const due = stage === "project-consume" ? dueProjectLegs(state) : [dueComputerLeg(state, command)];
  if (!due.some((leg) => leg?.stage === stage && leg.delivery?.eventId === eventId)) return [];
  const about = { eventId, stage, nonceHash };
  const deadline = isoTime(now + command.timeoutMs);
  const sent: DispatchEvent = {
    type: "hop.sent",
    ...about,
    generation,
    deadline,
    rules: stage === "ready" ? rules : undefined,
  };
  return command.isAnsweredAtOnce ? [sent, { type: "hop.accepted", ...about }] : [sent];
}

export type PromptReport = { typed: true; fault?: string } | { typed: false; fault: string };

/** What Herdr said of the prompt. An answer that came sooner wins. */
export function reportPrompt(state: DispatchState, nonceHash: string, report: PromptReport): DispatchEvent[] {
  const leg = openLegs(state).find(({ hop }) => hop.nonceHash === nonceHash && hop.state === "sending");
  if (!leg) return [];
  return [
    report.typed
      ? { type: "hop.submitted", ...about(leg), fault: report.fault }
      : { type: "hop.refused", ...about(leg), fault: report.fault },
  ];
}

/** The open hop that a callback answers. */
export function answeredLeg(state: DispatchState, stage: Stage, nonceHash: string): SentLeg {
  const leg = openLegs(state).find(({ hop }) => hop.nonceHash === nonceHash);
  if (!leg) throw conflict("That nonce is wrong, already used or superseded. Nothing was changed.");
  if (leg.stage !== stage) throw conflict(`That nonce is for ${leg.stage}, and not for ${stage}. Nothing was changed.`);
  return leg;
}

export interface AcceptHop {
  stage: Stage;
  nonceHash: string;
  generation: Generation;
  process: ProcessIdentity;
}

/** However late. */
export function acceptHop(state: DispatchState, { stage, nonceHash, generation, process }: AcceptHop): DispatchEvent[] {
  const leg = answeredLeg(state, stage, nonceHash);
  if (!isSameGeneration(leg.hop.generation, generation)) {
    throw conflict("The role's agent was replaced after this hop was sent. An operator must reconcile it.");
  }
  return [{ type: "hop.accepted", ...about(leg), process }];
}

/** `generationOf` gives nothing for a role that cannot be seen, which is no proof that it was replaced. */
export function doubtHops(
  state: DispatchState,
  generationOf: (leg: SentLeg) => Generation | undefined,
  now: number,
): DispatchEvent[] {
  return openLegs(state).flatMap((leg) => {
    const isReplaced = !isSameGeneration(leg.hop.generation, generationOf(leg) ?? leg.hop.generation);
    if (!isInFlight(leg.hop) || (!isReplaced && now < Date.parse(leg.hop.deadline))) return [];
    return { type: "hop.doubted", ...about(leg), reason: isReplaced ? "role_replaced" : "unanswered" };
  });
}

function isQueuedAt(delivery: Delivery, stage: Stage): boolean {
  return !delivery.doubt && stageOf(delivery) === stage && !delivery.hops[stage];
}

function about({ delivery, stage, hop }: SentLeg) {
  return { eventId: delivery?.eventId, stage, nonceHash: hop.nonceHash };
}
