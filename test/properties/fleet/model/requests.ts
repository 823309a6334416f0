import { admit, limitsOf } from "../../../../src/commands/admission.js";
import { allowanceOf } from "../../../../src/commands/budget.js";
import { dropRetry } from "../../../../src/commands/endings.js";
import { startJob } from "../../../../src/commands/jobs.js";
import {
  nextScheduleAction,
  skipEmptySource,
  skipOccurrence,
  switchSchedule,
} from "../../../../src/commands/schedules.js";
import { dropDelivery, judgeDelivery } from "../../../../src/commands/webhooks.js";
import { isManual } from "../../../../src/projections/job.js";
import { queueOf } from "../../../../src/projections/queue.js";
import { processNumber } from "../../../support/fleet-model.js";
import { asRefusal } from "../../histories.js";
import { AGENTS, RETRY, STEPS, TIMEOUT_MS } from "./config.js";
import { spawn } from "./programs.js";

// The actions that ask for a job.

const ITEMS = ["1", "2", "3", "4", "5", "6"];

export function trigger(model, random, agent = random.pick(AGENTS)) {
  if (!model.state.agents.get(agent)?.outline) return;
  const request = { kind: "manual", agent, bypassLimit: random.chance(0.1) };
  const { refusal } = start(model, random, request, { trigger: "manual" });
  if (refusal?.code === "BUDGET_REACHED")
    model.commit([{ type: "trigger.refused", agent, reason: "budget_reached", detail: refusal.detail }]);
}

/** From so few ids that many come twice. */
export function deliver(model, random) {
  const agent = random.pick(["hooked", "remote"]);
  const deliveryId = `${agent}-${random.below(4)}`;
  const event = { type: "webhook.received", agent, schedule: "push", deliveryId, body: "" };
  const last = model.eventsOf("webhook.received", "webhook.dropped").findLast((old) => old.deliveryId === deliveryId);
  if (judgeDelivery(model.state, event, last?.type === event.type) === "accepted") model.commit([event]);
}

export function drainQueue(model, random) {
  for (const request of queueOf(model.state)) {
    const { verdict, detail } = admit(model.state, request, model.now);
    const isRetry = request.kind === "retry";
    if (verdict === "drop")
      model.commit(
        isRetry ? dropRetry(model.state, request.jobId, detail) : dropDelivery(model.state, request, detail),
      );
    if (verdict !== "start") continue;
    const { schedule, deliveryId } = request;
    const facts = isRetry ? factsOfRetry(model, request) : { trigger: "webhook", schedule, deliveryId };
    model.soonOrLate(random, () => start(model, random, request, facts));
  }
}

export function checkSchedules(model, random) {
  const { state, now, watchingSince } = model;
  const watcher = state.supervisor?.process;
  for (const [agent, known] of watcher ? state.agents : []) {
    for (const outline of known.outline?.schedules ?? []) {
      const next = nextScheduleAction(state, agent, outline, { now, watchingSince, steppedBackMs: 0 });
      if (next.action === "record") model.commit([next.event]);
      if (next.action !== "fire") continue;
      const request = { kind: "schedule", agent, schedule: outline.name, occurrence: next.occurrence() };
      const facts = { trigger: "schedule", schedule: outline.name, watcher };
      const fire = outline.hasWorkSource ? askWorkSource : start;
      model.soonOrLate(random, () => fire(model, random, request, facts));
    }
  }
}

export function flipSchedule(model, random) {
  const agent = random.pick(AGENTS);
  const outline = random.pick(model.state.agents.get(agent)?.outline?.schedules ?? []);
  if (outline) model.commit(switchSchedule(model.state, agent, outline, random.chance(0.6)));
}

/** The source may offer an item that a running job has. After the first, items are taken until one is refused. */
function askWorkSource(model, random, { occurrence, ...further }, facts) {
  const { state, now } = model;
  const { agent, schedule } = further;
  if (random.chance(0.1)) return model.commit(skipEmptySource(state, { agent, schedule, occurrence }, now));
  if (random.chance(0.1))
    return model.commit(skipOccurrence(state, { agent, schedule, reason: "work_source_failed" }, now));
  const take = (request) => start(model, random, request, { ...facts, workItems: [{ id: random.pick(ITEMS) }] });
  for (let last = take({ ...further, occurrence }); last.isRunning;) last = take(further);
}

function factsOfRetry(model, { jobId, attempt }) {
  const { start: earlier, end } = model.jobs.get(jobId);
  return {
    trigger: end.wasInterrupted ? earlier.trigger : "retry",
    schedule: earlier.schedule,
    workItems: earlier.workItems,
    retryOf: jobId,
    retriesManual: isManual(earlier) || undefined,
    retry: { ...RETRY, attempt },
  };
}

function start(model, random, request, facts) {
  const { state, now } = model;
  const { agent } = request;
  const jobId = model.newId("job");
  const budget = allowanceOf(state, agent, limitsOf(state, agent).budgets, now);
  const place = agent === "remote" ? { cwd: "", remote: { labels: [] } } : { cwd: "/", process: processNumber(9) };
  const job = {
    ...{ jobId, agent, runtime: "command", watcher: processNumber(random.between(1, 3)), timeoutMs: TIMEOUT_MS },
    ...{ budget, retry: { ...RETRY, attempt: 1 }, hooks: STEPS[agent], ...place, ...facts },
  };
  const obstacle = random.chance(0.05) ? "its program is missing" : undefined;
  const attempt = { request, job, now, eventCount: model.events.length };
  try {
    attempt.isStarted = model.commit(startJob(state, { request, job, obstacle }, now));
  } catch (error) {
    attempt.refusal = asRefusal(error);
  }
  attempt.isRunning = state.jobs.has(jobId);
  if (attempt.isRunning && job.process) spawn(model, random, jobId, job);
  model.attempts.push(attempt);
  return attempt;
}
