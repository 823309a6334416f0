import { CHECK, failsItsCheck, PUBLISH, RETRY } from "./config.js";
import { workOwed } from "./owed.js";
import { repeatsIn } from "./repeats.js";

/** Holds hooks, retries, webhooks, budgets, reloads and workers to their rules. Gives the ids that each fault applies to. */
export function faultsOfFeatures({ events, onWorkers, runs, reloads }, tally) {
  const ran = new Map(runs.map((run) => [run.id, run]));
  const ofType = (wanted, among = events) => among.filter(({ type }) => type === wanted);
  const starts = new Map(ofType("job.started").map((start) => [start.jobId, start]));
  const ends = new Map(ofType("job.ended").map((end) => [end.jobId, end]));
  const jobsThatRan = [...starts.values()].filter(({ jobId }) => ran.has(jobId));
  const idsOf = (jobs) => jobs.map(({ jobId }) => jobId);
  const counted = (name, items) => {
    tally.add(`ran: ${name}`, items.length);
    return items;
  };

  const hooks = counted(
    "hooks",
    [...ran.keys()].filter((id) => id.includes("/")),
  );
  const hooksRecordedAs = (wanted) =>
    ofType("hook.ended").flatMap(({ jobId, hook, status }) => (status === wanted ? `${jobId}/${hook}` : []));
  const published = hooks.filter((id) => id.endsWith(PUBLISH)).map((id) => id.split("/")[0]);

  const retries = counted(
    "retries",
    jobsThatRan.filter(({ retryOf }) => ran.has(retryOf)),
  );
  const runsUpTo = (jobId) => (jobId ? runsUpTo(starts.get(jobId).retryOf) + (ran.has(jobId) ? 1 : 0) : 0);

  const deliveries = counted(
    "deliveries",
    jobsThatRan.flatMap(({ deliveryId }) => deliveryId ?? []),
  );
  counted(
    "jobs with a budget",
    jobsThatRan.filter(({ agent }) => agent === "paid"),
  );

  const afterReloads = counted(
    "jobs after a reload",
    startsAfterReloads(events, reloads).filter(({ jobId }) => ran.get(jobId)?.version),
  );

  const remote = counted(
    "jobs on workers",
    jobsThatRan.filter((start) => start.remote),
  );
  const workersEnds = new Map(ofType("job.ended", onWorkers).map((end) => [end.jobId, end]));

  return {
    "Still owed": workOwed(events),
    "A hook recorded as a success, which never ran": hooksRecordedAs("succeeded").filter((id) => !ran.has(id)),
    "A hook recorded as skipped, which ran": hooksRecordedAs("skipped").filter((id) => ran.has(id)),
    "Published, though its check did not pass": published.filter(
      (id) => failsItsCheck(id) || !ran.has(`${id}/${CHECK}`),
    ),
    "Tried again twice": repeatsIn([...starts.values()].flatMap(({ retryOf }) => retryOf ?? [])),
    "Tried again with no cause": idsOf(
      retries.filter(({ retryOf }) => !RETRY.exit_codes.includes(ends.get(retryOf).exitCode)),
    ),
    "Ran past its last attempt": idsOf(retries.filter(({ jobId }) => runsUpTo(jobId) > RETRY.max_attempts)),
    "A delivery ran twice": repeatsIn(deliveries),
    "Ran over the budget": overBudget(events, ran),
    "Ran on settings from before a reload": idsOf(
      afterReloads.filter(({ jobId, version }) => ran.get(jobId).version < version),
    ),
    "Ended otherwise than its worker says": idsOf(
      remote.filter(({ jobId }) => ends.get(jobId)?.reason !== workersEnds.get(jobId)?.reason),
    ),
  };
}

/** Each job that was started after a reload had been answered, with the version of the last such reload. */
function startsAfterReloads(events, reloads) {
  return events.flatMap(({ type, jobId }, index) => {
    const reload = type === "job.started" && reloads.findLast(({ eventCount }) => eventCount <= index);
    return reload ? { jobId, version: reload.version } : [];
  });
}

/** Each run of the paid agent costs a dollar, whether or not it lives to say so. */
function overBudget(events, ran) {
  let [spentUsd, limitUsd] = [0, 1];
  return events.flatMap(({ type, agent, jobId, outline }) => {
    if (agent !== "paid") return [];
    if (type === "agent.configured") limitUsd = outline.budget.perDayUsd;
    return type === "job.started" && ran.has(jobId) && ++spentUsd > limitUsd ? jobId : [];
  });
}
