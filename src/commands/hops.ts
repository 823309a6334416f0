import { conflict } from "../errors/dispatch.js";
import { isoTime } from "../events/commit.js";
import type { DispatchEvent, Generation, Stage } from "../events/dispatch.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import type { DispatchState } from "../projections/dispatch.js";
import { type Hop, isInFlight, isSameGeneration } from "../projections/hop.js";
import { currentHop, holdsProject, type Submission, stageOf } from "../projections/submission.js";

/** Identifies a hop, whether or not it has been sent. The readiness hop has no submission. */
export interface HopTarget {
  stage: Stage;
  submission?: Submission;
}

/** A hop that has been sent and not yet accepted. */
export type OpenHop = HopTarget & { hop: Hop };

/** The role that a hop is sent to, as it is now. */
export interface Recipient {
  generation: Generation;
  /** A digest of the rules that the Computer role must have read. */
  rules: string;
}

/** The hops that have been sent and not accepted. Only their nonces are valid. */
export function openHops({ readiness, unfinished }: DispatchState): OpenHop[] {
  const targets: OpenHop[] = readiness && readiness.state !== "accepted" ? [{ stage: "ready", hop: readiness }] : [];
  for (const submission of unfinished.values()) {
    const [stage, hop] = [stageOf(submission), currentHop(submission)];
    if (hop && stage !== "handler") targets.push({ stage, submission, hop });
  }
  return targets;
}

/** The next hop for each free project. */
export function dueProjectHops({ unfinished }: DispatchState): HopTarget[] {
  const all = [...unfinished.values()];
  const taken = new Set(all.filter(holdsProject).map(({ payload }) => payload.project));
  return all.flatMap((submission) => {
    if (!isQueuedAt(submission, "project-consume") || taken.has(submission.payload.project)) return [];
    taken.add(submission.payload.project);
    return { stage: "project-consume", submission };
  });
}

/** The next queued hop for the Computer role. Results go before new events. */
export function queuedComputerHop({ unfinished }: DispatchState): HopTarget | undefined {
  for (const stage of ["computer-complete", "consume"] as const) {
    for (const submission of unfinished.values()) if (isQueuedAt(submission, stage)) return { stage, submission };
  }
  return undefined;
}

/** One hop at a time. An uncertain hop does not block the others, unless it is the readiness hop. */
export function dueComputerHop(state: DispatchState, { generation, rules }: Recipient): HopTarget | undefined {
  if (openHops(state).some(({ stage, hop }) => stage !== "project-consume" && isInFlight(hop))) return undefined;
  const { readiness } = state;
  if (readiness?.rules !== rules || !isSameGeneration(readiness.generation, generation)) return { stage: "ready" };
  return readiness.state === "accepted" ? queuedComputerHop(state) : undefined;
}

export interface SendHop extends HopTarget, Recipient {
  nonceHash: string;
  timeoutMs: number;
  /** A built-in role answers in the same commit, so no crash can leave its hop in doubt. */
  isAnsweredAtOnce: boolean;
}

/** No events if the hop is no longer due. */
export function sendHop(state: DispatchState, command: SendHop, now: number): DispatchEvent[] {
  const { stage, generation, rules, nonceHash } = command;
  const eventId = command.submission?.eventId;
  const due = stage === "project-consume" ? dueProjectHops(state) : [dueComputerHop(state, command)];
  if (!due.some((target) => target?.stage === stage && target.submission?.eventId === eventId)) return [];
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

/** Records what Herdr said about the prompt, unless the role has already answered it. */
export function reportPrompt(state: DispatchState, nonceHash: string, report: PromptReport): DispatchEvent[] {
  const target = openHops(state).find(({ hop }) => hop.nonceHash === nonceHash && hop.state === "sending");
  if (!target) return [];
  return [
    report.typed
      ? { type: "hop.submitted", ...about(target), fault: report.fault }
      : { type: "hop.refused", ...about(target), fault: report.fault },
  ];
}

/** The open hop that a callback answers. */
export function answeredHop(state: DispatchState, stage: Stage, nonceHash: string): OpenHop {
  const target = openHops(state).find(({ hop }) => hop.nonceHash === nonceHash);
  if (!target) throw conflict("That nonce is wrong, already used or superseded. Nothing was changed.");
  if (target.stage !== stage)
    throw conflict(`That nonce is for ${target.stage}, and not for ${stage}. Nothing was changed.`);
  return target;
}

export interface AcceptHop {
  stage: Stage;
  nonceHash: string;
  generation: Generation;
  process: ProcessIdentity;
}

/** An answer is accepted however late it is. */
export function acceptHop(state: DispatchState, { stage, nonceHash, generation, process }: AcceptHop): DispatchEvent[] {
  const target = answeredHop(state, stage, nonceHash);
  if (!isSameGeneration(target.hop.generation, generation)) {
    throw conflict("The role's agent was replaced after this hop was sent. An operator must reconcile it.");
  }
  return [{ type: "hop.accepted", ...about(target), process }];
}

/** `generationOf` returns undefined for a role that cannot be seen, which does not prove that it was replaced. */
export function doubtHops(
  state: DispatchState,
  generationOf: (target: OpenHop) => Generation | undefined,
  now: number,
): DispatchEvent[] {
  return openHops(state).flatMap((target) => {
    const isReplaced = !isSameGeneration(target.hop.generation, generationOf(target) ?? target.hop.generation);
    if (!isInFlight(target.hop) || (!isReplaced && now < Date.parse(target.hop.deadline))) return [];
    return { type: "hop.doubted", ...about(target), reason: isReplaced ? "role_replaced" : "unanswered" };
  });
}

function isQueuedAt(submission: Submission, stage: Stage): boolean {
  return !submission.doubt && stageOf(submission) === stage && !submission.hops[stage];
}

function about({ submission, stage, hop }: OpenHop) {
  return { eventId: submission?.eventId, stage, nonceHash: hop.nonceHash };
}
