import { checkSessionId } from "../../adapters/transcripts/location.js";
import { parseDuration } from "../../config/duration.js";
import { workerNamed } from "../../projections/cluster.js";
import { fleetKey } from "../../projections/keys.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { recordedJob } from "../../state/job-history.js";
import type { JobOptions } from "../plan.js";
import { transcriptOf } from "../transcripts/location.js";
import { userOfSession } from "../transcripts/session-use.js";
import type { Draft } from "./place.js";

/** How many jobs back a session to resume is looked for. */
const SESSION_LOOK_BACK = 20;

/** The session that `resume` names or, if it is `true`, the last session if that is usable. */
export function sessionToResume(
  store: FleetStore,
  draft: Draft,
  cwd: string,
  resume: JobOptions["resume"],
): string | undefined {
  if (typeof resume === "string") return checkSessionId(resume);
  return resume ? lastSession(store, draft, cwd) : undefined;
}

/** The session of the last job like this one, if it is idle, still on disk and within `session.timeout`. */
function lastSession(store: FleetStore, { agent: { config }, facts: { schedule }, env }: Draft, cwd: string) {
  const { ledger, host } = store;
  const state = ledger.read();
  const oldest = host.clock.now() - (parseDuration(config.session?.timeout ?? "") ?? Number.POSITIVE_INFINITY);
  for (const { event } of ledger.find(fleetKey.sessions(config.qualifiedName, schedule)).take(SESSION_LOOK_BACK)) {
    // Skip forks, since they branch off the main conversation.
    if (event.type !== "job.started" || event.cwd !== cwd || event.forkedFrom) continue;
    const end = recordedJob(store, event.jobId)?.end;
    if (!end?.sessionId) continue;
    const transcript = end.worker
      ? workerNamed(state.workers, end.worker)
      : transcriptOf(store, config, end.sessionId, { cwd, env });
    const isUsable = transcript && Date.parse(end.endedAt) >= oldest && !userOfSession(store, state, end.sessionId);
    return isUsable ? end.sessionId : undefined;
  }
  return undefined;
}
