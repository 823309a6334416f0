import { decideDeferrable } from "../../../../src/commands/deferrable.js";
import { about } from "../../../../src/commands/endings.js";
import { advanceHooks, changeWatcher, endJob, requestStop } from "../../../../src/commands/jobs.js";
import { nextStep } from "../../../../src/commands/steps.js";
import { runningHook } from "../../../../src/projections/job.js";
import { watchedJob, watchedJobs } from "../../../../src/projections/running-jobs.js";
import { MINUTE, processNumber } from "../../../support/fleet-model.js";
import { DEPENDENCIES } from "./config.js";
import { spawn, terminate, viewOf } from "./programs.js";

// The actions of those who watch jobs, take them over and cancel them.

/** Each watcher gets a few turns, so that other things happen between the steps of a job. */
export function watchJobs(model, random) {
  for (const { start } of watchedJobs(model.state))
    for (let turns = random.below(4); turns > 0; turns--) takeTurn(model, random, start.jobId);
}

/** Does what `nextStep` says, and gives that. */
export function takeTurn(model, random, jobId) {
  const job = watchedJob(model.state, jobId);
  if (!job) return undefined;
  const runId = runningHook(job)?.start.runId;
  const agent = job.end ? undefined : viewOf(model, jobId);
  const view = { agent, step: viewOf(model, runId), dependencies: DEPENDENCIES };
  const next = nextStep(job, view);
  model.looks.push({ job, view, next });
  const record = (type, fields) => {
    const event = { type, ...about(job.start), hook: next.step.id, title: next.step.title, ...fields };
    return model.commit(advanceHooks(model.state, job, event));
  };
  const actions = {
    wait() {},
    request_stop: () => model.commit(requestStop(model.state, { jobId, reason: next.limit, graceMs: 50 })),
    terminate_agent: () => terminate(model, random, jobId),
    terminate_step: () => terminate(model, random, runId),
    finish_agent() {
      const outcome = outcomeOf(model, job);
      model.commit(endJob(model.state, { jobId, watcher: job.watcher, outcome }, model.now));
    },
    start_step() {
      // Left to chance, a cancel would hardly ever come between the decision and its commit.
      if (!model.isCalm && random.chance(0.1)) cancelJob(model, jobId, 0);
      const fields = { runId: model.newId("hook"), process: processNumber(9), timeoutMs: 5 * MINUTE };
      if (record("hook.started", fields)) spawn(model, random, fields.runId, fields);
    },
    finish_step: () => record("hook.ended", next.result),
  };
  const isCommit = /^(?:start|finish)_/.test(next.action);
  if (isCommit) model.soonOrLate(random, actions[next.action]);
  else actions[next.action]();
  return next;
}

/** The new watcher does not know what signals the old one sent. */
export function adopt(model, random) {
  const job = random.pick(watchedJobs(model.state));
  if (!job) return;
  const { jobId } = job.start;
  const [from, to] = [random.chance(0.8) ? job.watcher : processNumber(1), processNumber(random.between(1, 3))];
  if (!model.commit(changeWatcher(model.state, { jobId, from, to }))) return;
  for (const id of [jobId, runningHook(job)?.start.runId])
    if (model.runs.has(id)) model.runs.get(id).wasTerminated = false;
}

export function cancel(model, random) {
  const { state } = model;
  const { jobId } = random.pick([...watchedJobs(state).map(({ start }) => start), ...(state.retries ?? [])]) ?? {};
  if (jobId) cancelJob(model, jobId, random.below(100));
}

function cancelJob(model, jobId, graceMs) {
  for (const command of [{ kind: "stop_job", reason: "cancelled" }, { kind: "stop_hooks" }])
    model.commit(decideDeferrable(model.state, { ...command, jobId, graceMs }));
}

/** A program that is stopped or lost gives no account of what it spent. */
function outcomeOf({ runs, at: endedAt }, { start, stop }) {
  const { seen, costUsd } = runs.get(start.jobId);
  const { exit } = seen;
  if (exit && !exit.ran) return { reason: "not_started", endedAt, wasInterrupted: true };
  if (stop && (!exit || exit.signalled))
    return { reason: stop.reason === "max_output" ? "error" : stop.reason, endedAt, termination: "graceful" };
  if (!exit) return { reason: "lost", endedAt };
  return { reason: exit.code ? "error" : "success", endedAt, exitCode: exit.code, usage: { models: {}, costUsd } };
}
