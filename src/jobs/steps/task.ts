import type { Standing } from "../../adapters/github/issues.js";
import { Mask } from "../../adapters/mask.js";
import type { HookPayload } from "../../adapters/notify/payload.js";
import type { Errand, ErrandWork } from "../../adapters/notify/send.js";
import { valueAt } from "../../config/data.js";
import type { FleetEventOf } from "../../events/fleet.js";
import { CLAIM_LABELS } from "../../events/hook-events.js";
import type { JobEnded } from "../../events/job.js";
import type { HookRun, Job } from "../../projections/job.js";
import { neverRan } from "../../projections/job.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { payloadOf } from "./payload.js";
import type { HookFile, HookSpec } from "./settings.js";

export type HookResult = Pick<FleetEventOf<"hook.ended">, "status" | "detail">;

/** What one hook is to do. A `script` is for the shell, and without one `input` is an errand. */
export interface HookTask {
  input: HookPayload | Errand;
  timeoutMs: number;
  script?: string;
}

const SHELL_TIMEOUT_MS = 30_000;
const NOTICE_TIMEOUT_MS = 10_000;
/** The final labels wait out an outage, or GitHub's hourly limit. Those of the claim do not, as the final ones take their place. */
const LABEL_TIMEOUTS_MS = { claim: 30_000, end: 65 * 60_000 };
/** An errand keeps to its time by itself, once Node has started. */
const ERRAND_SLACK_MS = 20_000;

/** What the hook is to do, or why it does nothing. */
export async function taskOf(
  store: FleetStore,
  job: Job,
  id: string,
  file: HookFile | undefined,
): Promise<HookTask | HookResult> {
  const spec = file?.specs[id];
  if (!file || !spec) return { status: "failed", detail: "its settings are gone from the job's folder" };
  const errand = (timeoutMs: number, rest: ErrandWork): HookTask | HookResult =>
    spec.tokenVariable && !spec.token
      ? { status: "failed", detail: `${spec.tokenVariable} was not set when the job started` }
      : { input: { ...rest, token: spec.token ?? "", timeoutMs }, timeoutMs: timeoutMs + ERRAND_SLACK_MS };

  if ("source" in spec) {
    const { source, issues } = spec;
    if (neverRan(job) && !job.hooks?.some((run) => run.id === CLAIM_LABELS)) {
      return { status: "skipped", detail: "no label had been moved" };
    }
    return errand(LABEL_TIMEOUTS_MS[job.end ? "end" : "claim"], { source, issues, standing: standingAfter(job) });
  }

  const { hook } = spec;
  if (hook.type === "shell" && job.assignment && !job.end?.worker)
    return { status: "skipped", detail: `it is for ${job.assignment.worker} to run` };
  // A worker runs a job's shell hooks before the others, whatever their places.
  const order = Object.keys(file.specs);
  const stopper = job.hooks?.find(
    (run) => order.indexOf(run.id) < order.indexOf(id) && stops(run, file.specs[run.id], spec.list),
  )?.end;
  if (stopper)
    return { status: "skipped", detail: `${stopper.title} did not succeed, and has continue_on_error: false` };
  const mask = hook.type === "shell" ? undefined : new Mask(file.secrets);
  const { payload, metadataFault } = await payloadOf(store, job, job.end as JobEnded, file, mask);
  if (hook.when && !valueAt(payload, hook.when.trim().split("."))) {
    const isUnreadable = metadataFault && hook.when.startsWith("metadata");
    return isUnreadable
      ? { status: "failed", detail: metadataFault }
      : { status: "skipped", detail: "its `when` does not hold" };
  }
  if (hook.type === "shell")
    return { script: hook.command, input: payload, timeoutMs: hook.timeout ?? SHELL_TIMEOUT_MS };
  return errand(hook.timeout ?? NOTICE_TIMEOUT_MS, {
    hook,
    payload,
    deliveryId: `${job.start.jobId}/${id}`,
  });
}

/** Whether this earlier hook keeps the rest of its list from running. */
function stops({ end }: HookRun, earlier: HookSpec | undefined, list: string): boolean {
  const isStrict = earlier && "hook" in earlier && earlier.list === list && earlier.hook.continue_on_error === false;
  return Boolean(isStrict) && (end?.status === "failed" || end?.status === "lost");
}

function standingAfter(job: Job): Standing {
  const { start, end } = job;
  if (!end) return "working";
  if (neverRan(job) && !start.spentItems) return "freed";
  return end.reason === "lost" ? "lost" : end.status === "completed" ? "done" : "failed";
}
