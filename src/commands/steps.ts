import type { FleetEventOf } from "../events/fleet.js";
import { movesLabels } from "../events/hook-events.js";
import type { HookOutline } from "../events/job.js";
import { type HookRun, type Job, nextHook, runningHook } from "../projections/job.js";
import { DEFAULT_GRACE_MS } from "./jobs.js";
import { type Limit, nextRunAction, type RunView } from "./runs.js";

// A job's steps are its agent's program, and then those in its `hooks` list, one at a time.
// A listed step that is `on: started` runs beside the agent.

export type StepResult = Pick<FleetEventOf<"hook.ended">, "status" | "detail">;

/** What the job's watcher observes outside the ledger. The only time input is each run's `timeLeftMs`. */
export interface JobView {
  /** Absent once the job has ended, and for a job that is to run on a worker. */
  agent?: RunView;
  /** The listed step that is running. */
  step?: RunView;
  /** For each listed step, the earlier ones that it needs to have succeeded, by `continue_on_error: false`. */
  dependencies?: Record<string, string[]>;
}

export type JobAction =
  | { action: "wait"; ms: number }
  /** Record that the agent has passed a limit. It is terminated next. */
  | { action: "request_stop"; limit: Limit }
  | { action: "terminate_agent"; graceMs: number }
  | { action: "finish_agent" }
  | { action: "start_step"; step: HookOutline }
  | { action: "terminate_step"; graceMs: number }
  /** Record the step's result, or why it does not run. If a failure has no `detail`, its output explains it. */
  | { action: "finish_step"; step: HookOutline; result: StepResult };

const TIMEOUT_GRACE_MS = 2000;
const MOST_ATTEMPTS = 3;
const CANCELLED: StepResult = { status: "cancelled" };
const IDLE: JobAction = { action: "wait", ms: Number.POSITIVE_INFINITY };

/** Decides the next action for a job. */
export function nextStep(job: Job, view: JobView): JobAction {
  const [agent, listed] = [nextOfAgent(job, view.agent), nextOfList(job, view)];
  // Stop the agent at once, but record its end after any due step, so that a quick job still runs its `started` step.
  if (agent.action === "request_stop" || agent.action === "terminate_agent") return agent;
  if (listed.action !== "wait") return listed;
  return agent.action === "wait" ? { action: "wait", ms: Math.min(agent.ms, listed.ms) } : agent;
}

function nextOfAgent({ end, stop }: Job, view: RunView | undefined): JobAction {
  if (end || !view) return IDLE;
  const next = nextRunAction(view, stop !== undefined);
  switch (next.action) {
    case "wait":
      return next;
    case "stop":
      return { action: "request_stop", limit: next.limit };
    case "terminate":
      return { action: "terminate_agent", graceMs: stop?.graceMs ?? DEFAULT_GRACE_MS };
    case "finish":
      return { action: "finish_agent" };
  }
}

function nextOfList(job: Job, view: JobView): JobAction {
  const started = runningHook(job)?.start;
  const step = started ? job.start.hooks?.find(({ id }) => id === started.hook) : nextHook(job);
  if (!step) return IDLE;
  if (started) return view.step ? nextOfRunning(job, step, started.timeoutMs, view.step) : IDLE;
  const result = reasonNotToRun(job, step, view.dependencies?.[step.id] ?? []);
  return result ? { action: "finish_step", step, result } : { action: "start_step", step };
}

function reasonNotToRun(job: Job, step: HookOutline, dependencies: string[]): StepResult | undefined {
  if (isCancelled(job, step)) return CANCELLED;
  // The hook may have run on the worker even if the worker's report omits it, as after a ledger repair there.
  if (step.isShell && job.assignment) return { status: "skipped", detail: `it is for ${job.assignment.worker} to run` };
  const failed = job.hooks?.find((run) => dependencies.includes(run.id) && hasFailed(run))?.end;
  return failed && { status: "skipped", detail: `${failed.title} did not succeed, and has continue_on_error: false` };
}

function nextOfRunning(job: Job, step: HookOutline, timeoutMs: number, view: RunView): JobAction {
  const finish = (result: StepResult): JobAction => ({ action: "finish_step", step, result });
  const { state, exit, wasTerminated } = view;
  // The step is in another pid namespace, so this process cannot signal it or see it end.
  if (state === "unknown" && view.timeLeftMs <= 0) return finish(lossOf(job, step));
  const cancel = isCancelled(job, step) ? job.hookStop : undefined;
  const next = nextRunAction(view, cancel !== undefined);
  if (next.action === "wait") return next;
  if (next.action !== "finish") return { action: "terminate_step", graceMs: cancel?.graceMs ?? TIMEOUT_GRACE_MS };

  const endedByItself = exit?.ran && !exit.signalled;
  if (cancel && !endedByItself) return finish(CANCELLED);
  if (wasTerminated && !endedByItself)
    return finish({ status: "failed", detail: `it ran past its timeout of ${timeoutMs / 1000}s` });
  if (!exit) return finish(lossOf(job, step));
  if (!exit.ran) return finish({ status: "interrupted", detail: "the process that was starting it stopped first" });
  return finish({ status: exit.code === 0 ? "succeeded" : "failed" });
}

function isCancelled({ hookStop }: Job, { isShell }: HookOutline): boolean {
  return hookStop !== undefined && isShell === true;
}

function hasFailed({ end }: HookRun): boolean {
  return end?.status === "failed" || end?.status === "lost" || end?.status === "cancelled";
}

/** Labels can safely be moved twice. A message or a command may have had its effect, and is never repeated. */
function lossOf({ hooks = [] }: Job, { id }: HookOutline): StepResult {
  const mayRepeat = movesLabels(id) && hooks.filter((run) => run.id === id).length < MOST_ATTEMPTS;
  return { status: mayRepeat ? "interrupted" : "lost", detail: "its processes are gone and left no exit status" };
}
