import { budgetObstacle, budgetsOf } from "../../commands/budget.js";
import { addressOfWebhook } from "../../commands/webhooks.js";
import type { AgentOutline, ScheduleOutline } from "../../events/outline.js";
import type { FleetState } from "../../projections/fleet-state.js";
import { fleetKey } from "../../projections/keys.js";
import { describeLease, liveLeases } from "../../projections/leases.js";
import { retryOfSchedule, waitingFor } from "../../projections/queue.js";
import { jobOfSchedule, jobsInSlots, settlingJobOf } from "../../projections/running-jobs.js";
import { spendsOccurrence } from "../../projections/schedule.js";
import { overlaps } from "../../projections/workspace.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { isOtherConfig, livingSupervisor } from "../../state/outline.js";
import { describeActor } from "../history/describe.js";
import { scheduleConcerns } from "../status/concerns.js";
import { scheduleInfoOf } from "../status/status.js";
import type { Causes, FleetEntry } from "./causes.js";

export interface ScheduleSubject {
  store: FleetStore;
  /** The observed state, which includes job ends that are not recorded yet. */
  state: FleetState;
  agent: string;
  agentOutline: AgentOutline;
  outline: ScheduleOutline;
}

/** A supervisor that leaves a schedule overdue this long, with no reason, has stalled. */
const STALLED_MS = 60_000;
const MOST_RECENT_EVENTS = 10;

/** Explains why the schedule is running now, or gives every reason why it is not. */
export function explainSchedule(causes: Causes, subject: ScheduleSubject): { summary: string[]; isStalled: boolean } {
  const { store, state, agent, outline } = subject;
  const [name, now] = [`${agent}/${outline.name}`, store.host.clock.now()];
  const { status, nextRunAt, lastError } = scheduleInfoOf(state, agent, outline, now);
  const recent = addRecent(causes, subject);
  const running = jobOfSchedule(state, agent, outline.name);
  const dueForMs = nextRunAt ? now - Date.parse(nextRunAt) : Number.NEGATIVE_INFINITY;

  const waiting = waitingFor(state, agent, outline.name).length;
  const acceptedUnder = new Set(waitingFor(state, agent, outline.name).map(({ configPath }) => configPath));
  const otherConfigs = [...acceptedUnder].filter((path) => isOtherConfig(store, path, state.config?.configPath ?? ""));
  const wantsToStart = (dueForMs >= 0 || waiting > 0) && !running;
  const obstacles = [
    ...(status === "disabled" ? [whyDisabled(causes, subject)] : []),
    ...(outline.type !== "chat" ? whySupervisorIdle(causes, subject) : []),
    ...(waiting > 0 ? [`Deliveries that wait for a job: ${waiting}.`] : []),
    ...otherConfigs.map((path) => `What was accepted under ${path} waits for a start with that config.`),
    ...(wantsToStart ? [...whyFull(causes, subject), ...whyOccupied(causes, recent)] : []),
    ...(status === "idle" ? whyHeld(causes, subject, now) : []),
  ];
  const wait = scheduleStateOf(subject)?.wait;
  const isStalled = !running && obstacles.length === 0 && dueForMs > STALLED_MS;
  const summary = [
    running ? `${name} is running, as ${running}.` : `${name} is not running.`,
    ...(status === "disabled" ? [] : [timing(outline, nextRunAt, dueForMs, running)]),
    ...(outline.type === "webhook" ? whereReceived(subject) : []),
    ...obstacles,
    ...(wait?.reason === "work_source_empty"
      ? [`Its work source had nothing to do when it was last asked${wait.detail ? `: ${wait.detail}` : ""}.`]
      : []),
    ...(isStalled
      ? [`Nothing is in its way, so the supervisor, pid ${state.supervisor?.process.pid}, is suspended or stuck.`]
      : []),
    ...(lastError ? [`Its last job failed: ${lastError}.`] : []),
  ];
  return { summary, isStalled };
}

function timing({ type }: ScheduleOutline, nextRunAt: string | null, dueForMs: number, running?: string): string {
  if (!nextRunAt)
    return type === "cron" ? "Its pattern has no further slot." : `A ${type} schedule is not started by the clock.`;
  if (dueForMs < 0) return `It is next due at ${nextRunAt}.`;
  return `${dueForMs > 0 ? `It has been due since ${nextRunAt}` : "It is due"}${running ? ", and waits for that job" : ""}.`;
}

function whereReceived({ store, state, agent, outline }: ScheduleSubject): string[] {
  const supervisor = livingSupervisor(store, state);
  if (!supervisor || supervisor.stopTimeoutMs !== undefined) return [];
  const { url, fault } = addressOfWebhook(supervisor, agent, outline.name);
  return [url ? `It takes a signed POST to ${url}` : `${fault}.`];
}

/** Adds the schedule's events back to its last firing, and that firing's job. Returns the events newest first. */
function addRecent(causes: Causes, { agent, outline }: ScheduleSubject): FleetEntry[] {
  const last = causes.find("fleet", fleetKey.schedule(agent, outline.name)).take(MOST_RECENT_EVENTS).toArray();
  const firedAt = last.findIndex(({ event }) => spendsOccurrence(event));
  const recent = causes.add(firedAt < 0 ? last : last.slice(0, firedAt + 1));
  for (const entry of recent) {
    if (entry.event.type === "schedule.fired") causes.addJob(entry.event.jobId);
    causes.addObstacles(entry);
  }
  return recent;
}

function scheduleStateOf({ state, agent, outline }: ScheduleSubject) {
  return state.agents.get(agent)?.schedules.get(outline.name);
}

function whyDisabled(causes: Causes, subject: ScheduleSubject): string {
  const { agent, outline } = subject;
  const remedy = `\`herdbook schedules enable ${agent}/${outline.name}\` undoes that.`;
  if (scheduleStateOf(subject)?.switchedOn !== false) return `Its config has \`enabled: false\`. ${remedy}`;
  for (const entry of causes.find("fleet", fleetKey.schedule(agent, outline.name))) {
    if (entry.event.type !== "schedule.disabled") continue;
    causes.add([entry]);
    return `It was disabled by ${describeActor(entry.commit.by)} at ${entry.commit.at}. ${remedy}`;
  }
  return `It was disabled in herdctl. ${remedy}`;
}

function whySupervisorIdle(causes: Causes, { store, state }: ScheduleSubject): string[] {
  const supervisor = livingSupervisor(store, state);
  if (supervisor && supervisor.stopTimeoutMs === undefined) return [];
  const types = ["started", "stop_requested", "stopped"].map((type) => fleetKey.type(`supervisor.${type}`));
  const [last] = causes.add(causes.find("fleet", types).take(2).toArray());
  if (supervisor) return ["The fleet is stopping, and fires nothing more."];
  const cause = state.supervisor
    ? `The supervisor, pid ${state.supervisor.process.pid}, died`
    : last
      ? `The fleet was stopped at ${last.commit.at}`
      : "The fleet has never been started";
  return [`${cause}. No schedule fires until \`herdbook start\`.`];
}

function whyFull(causes: Causes, { state, agent, agentOutline: { maxConcurrent } }: ScheduleSubject): string[] {
  const jobs = jobsInSlots(state, agent);
  if (jobs.length < maxConcurrent) return [];
  for (const jobId of jobs) causes.addJob(jobId);
  return [`Its agent is at max_concurrent (${maxConcurrent}), with ${jobs.join(", ")}.`];
}

function whyHeld(causes: Causes, subject: ScheduleSubject, now: number): string[] {
  const { state, agent, agentOutline, outline } = subject;
  const scheduleState = scheduleStateOf(subject);
  const budget = budgetObstacle(state, agent, budgetsOf(agentOutline, state.config?.budget), now);
  const [retry, settling] = [retryOfSchedule(state, agent, outline.name), settlingJobOf(state, agent, outline.name)];
  if (retry) causes.addJob(retry.jobId);
  return [
    ...(scheduleState ? scheduleConcerns(agent, outline.name, scheduleState, now) : []).map(
      ({ detail, fix }) => `${detail}. ${fix}`,
    ),
    ...(settling ? [`It waits for the shell hooks of ${settling}.`] : []),
    ...(retry ? [`It waits for ${retry.jobId} to be tried again, from ${retry.dueAt}.`] : []),
    ...(budget ? [`No job can start: ${budget}.`] : []),
  ];
}

/** A wait is recorded once, so the lease that is in the way now may be a later one. */
function whyOccupied(causes: Causes, recent: FleetEntry[]): string[] {
  const last = recent.find(({ event }) => event.type !== "webhook.received");
  const blocker = last?.event.type === "schedule.skipped" ? last.event.blocker : undefined;
  const claim = blocker && causes.addLease(blocker.leaseId)[0]?.event;
  if (claim?.type !== "lease.claimed") return [];
  const { state, evidence } = causes.ledgers.claims.read();
  return liveLeases(state, evidence)
    .filter(({ workspace }) => overlaps(workspace, claim.workspace))
    .map((lease) => {
      causes.addLease(lease.leaseId);
      return `It waits for its workspace: ${describeLease(lease)}.`;
    });
}
