import {
  assignJob,
  declareLost,
  endStranded,
  explainWaiting,
  forgetWorker,
  joinWorker,
  markAbsent,
  noteLink,
  recordReport,
  returnJob,
} from "../../../../src/commands/cluster.js";
import { CHECK } from "./config.js";

// The actions of a coordinator and of workers that keep to the protocol, on a network that loses, delays and repeats.

export const WORKER_LABELS = { small: [], big: ["gpu"] };
const WORKERS = Object.keys(WORKER_LABELS);

export function join(model, random, worker = random.pick(WORKERS)) {
  const profile = { worker, home: worker, host: "h", version: "1", slots: 2, isDraining: false };
  model.commit(joinWorker(model.state, { ...profile, labels: WORKER_LABELS[worker] }));
}

export function loseWorker(model, random) {
  const { state, now } = model;
  const worker = random.pick(WORKERS);
  model.commit(noteLink(state, random.pick([undefined, "NATS cannot be used"])));
  model.commit(random.chance(0.5) ? markAbsent(state, worker, "unreachable") : forgetWorker(state, worker, now));
}

/** As `cancel --force` does. */
export function giveUpOnJob(model, random) {
  const job = random.pick([...model.state.jobs.values()].filter(({ assignment }) => assignment));
  if (job) model.commit(declareLost(model.state, job, model.now));
}

export function offerJobs(model, random) {
  const { state, now, elapsedMs, cluster } = model;
  model.commit(endStranded(state, now));
  const { offers, waits } = cluster.placement.plan(state, () => true, elapsedMs);
  for (const [{ start }, detail] of waits) model.commit(explainWaiting(state, start.jobId, detail));
  for (const [{ start }, worker] of offers) {
    model.soonOrLate(random, () => {
      const claim = { jobId: start.jobId, worker, claimId: model.newId("claim") };
      if (model.commit(assignJob(model.state, { ...claim, digest: "d", directory: "/" }))) cluster.grants.push(claim);
    });
  }
}

/** A worker starts a job only if it hears that its claim was granted, and may die just before it does. */
export function hearGrants(model, random) {
  const { grants, results } = model.cluster;
  for (const claim of grants.splice(0)) {
    const fate = model.isCalm ? 0 : random.pick([0, 0, 1, 7, 7, "unheard", "interrupted"]);
    const hasRun = typeof fate === "number";
    const outcome = hasRun
      ? { reason: fate ? "error" : "success", exitCode: fate }
      : { reason: "not_started", wasInterrupted: true };
    if (hasRun) model.cluster.runs.push({ ...claim, outcome });
    results.push({ claim, outcome: fate === "unheard" ? undefined : outcome });
  }
}

export function report(model, random) {
  for (const { claim, outcome } of model.cluster.results.splice(0)) {
    // A repair of the worker's ledger may have lost the hook's end.
    const hooks = random.chance(0.8) ? [{ hook: CHECK.id, status: "succeeded" }] : [];
    const send = () => {
      const [{ state, now }, job] = [model, model.jobs.get(claim.jobId)];
      const ending = { ...claim, outcome, ranMs: 1, hooks };
      model.commit(outcome ? recordReport(state, job, ending, now) : returnJob(state, job, claim, now));
      return true;
    };
    if (!model.soonOrLate(random, send)) model.cluster.results.push({ claim, outcome });
  }
}
