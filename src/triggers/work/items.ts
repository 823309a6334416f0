import stringify from "fast-json-stable-stringify";
import type { WorkSource } from "../../config/work-source.js";
import { sourceOf } from "../../config/work-source.js";
import { ServiceError, WorkItemTakenError, WorkSourceError } from "../../errors/work.js";
import { isCapacityError, refuseEarly } from "../../jobs/early-checks.js";
import type { Fleet } from "../../jobs/fleet.js";
import { launch } from "../../jobs/launch.js";
import type { JobPlan, Started } from "../../jobs/plan.js";
import { recordedItems } from "../../jobs/work-items.js";
import type { Candidate } from "./sources.js";

/** The result of a pass through a source's items that started no job. */
type NoJob =
  | { result: "nothing_free"; passedOver: string | undefined }
  /** Its request is no longer due, or a reload has replaced the source. */
  | { result: "outdated" };

export function sourceOfPlan({ agent, facts }: JobPlan): WorkSource | undefined {
  return sourceOf(agent.config, facts.schedule);
}

/** For a manual job. Throws if the source has nothing to do, or fails. */
export async function startNextItem(fleet: Fleet, makePlan: () => JobPlan): Promise<Started | undefined> {
  for (;;) {
    const plan = makePlan();
    const { agent } = plan.request;
    if (!sourceOfPlan(plan)) return launch(fleet, makePlan);
    await refuseEarly(fleet, plan);
    const outcome = await startItems(fleet, makePlan, 1, new AbortController().signal).catch((error) => {
      throw error instanceof ServiceError
        ? new WorkSourceError(agent, "WORK_SOURCE_FAILED", `its work source failed: ${error.message}`)
        : error;
    });
    if ("job" in outcome) return outcome;
    if (outcome.result === "nothing_free") {
      const why = outcome.passedOver ? `: ${outcome.passedOver}` : "";
      throw new WorkSourceError(agent, "WORK_SOURCE_EMPTY", `its work source has nothing to do${why}`);
    }
  }
}

/**
 * Lists the source once, starts a job on each free item up to `most`, and returns the first. Only that job uses the
 * schedule's occurrence. Each is planned anew, since listing takes time and the config may be reloaded meanwhile.
 */
export async function startItems(
  fleet: Fleet,
  makePlan: () => JobPlan | undefined,
  most: number,
  stop: AbortSignal,
): Promise<Started | NoJob> {
  const { candidatesOf } = await import("./sources.js");
  const listed = makePlan();
  const source = listed && sourceOfPlan(listed);
  if (!listed || !source) return { result: "outdated" };
  const started: Started[] = [];
  let passedOver: string | undefined;
  const planFor = ({ item, checkItems }: Candidate): JobPlan | undefined => {
    const plan = makePlan();
    if (!plan || stringify(sourceOfPlan(plan)) !== stringify(source)) return undefined;
    const occurrence = started.length === 0 ? plan.occurrence : undefined;
    return {
      ...plan,
      facts: { ...plan.facts, workItems: recordedItems([item]) },
      occurrence,
      checkItems,
      hasFreeItems: true,
    };
  };
  try {
    for await (const candidate of candidatesOf(
      fleet.store,
      source,
      listed,
      stop,
      (summary) => (passedOver = summary),
    )) {
      try {
        const next = await launch(fleet, () => planFor(candidate));
        if (!next) return started[0] ?? { result: "outdated" };
        // If one job could not run, the same fault would waste the other items too.
        if (started.push(next) >= most || next.job.end) break;
        await refuseEarly(fleet, listed);
      } catch (error) {
        if (!(error instanceof WorkItemTakenError)) throw error;
      }
    }
  } catch (error) {
    // The occurrence already has a job. If the obstacle lasts, the next occurrence reports it.
    if (started.length === 0 || !(isCapacityError(error) || error instanceof ServiceError || stop.aborted)) throw error;
  }
  return started[0] ?? { result: "nothing_free", passedOver };
}
