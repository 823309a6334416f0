import { isStillRegistered } from "../../commands/freeze.js";
import { conflict } from "../../errors/dispatch.js";
import { RunStartError } from "../../errors/runs.js";
import { isoTime } from "../../events/commit.js";
import type { Outcome } from "../../events/dispatch.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import { countdown } from "../../runs/countdown.js";
import { awaitRun, type Limits, startRun } from "../../runs/runner.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Dispatch } from "../dispatch.js";
import { invocationOf, whyNotRunnable } from "./invocation.js";
import { GRACE_MS, loggedTo, newRun, outcomeOf, type RunHandle, runOf } from "./runs.js";

/** What a standby watcher needs to take over if the caller dies. */
interface Verifier extends RunHandle {
  eventId: string;
  startedAt: string;
  timeoutMs: number;
}

/** Runs the task's verifier and records how it went. Nothing if the task has none. It may be repeated. */
export async function verify(
  dispatch: Dispatch,
  eventId: string,
  signal: AbortSignal,
): Promise<Required<Outcome> | undefined> {
  const submission = dispatch.require(eventId);
  const { definition, project, task } = submission.payload;
  const { registry } = (await dispatch.fileSettings()).adoption;
  if (submission.end?.status !== "completed")
    throw conflict(
      `Event ${eventId} ${submission.end ? "failed" : "has not completed"}, so there is nothing to verify.`,
    );
  if (!isStillRegistered(registry, submission.payload))
    throw conflict(`${project}/${task} has changed since event ${eventId} was frozen.`);
  if (!definition.verify_entrypoint) return undefined;

  const run = newRun("verifier", registry.paths.state);
  const request = invocationOf(dispatch, submission, definition.verify_entrypoint, run.runId, dispatch.env);
  const reason = whyNotRunnable(dispatch, request);
  if (reason) return record(dispatch, eventId, { status: "failed", result: { outcome: "not_started", reason } });

  const { host } = dispatch;
  const limit = { startedAt: isoTime(host.clock.now()), timeoutMs: definition.timeout_seconds * 1000 };
  const verifierOf = (process: ProcessIdentity): Verifier => ({ ...run, process, eventId, ...limit });
  // Its start is in no ledger: a standby watcher is told of it, and takes over if this process dies.
  const {
    process,
    exited,
    recorded: standby,
  } = await startRun(host, loggedTo(dispatch, run.folder, request), {
    record: (wrapper) => dispatch.spawnWatcher("verifier", JSON.stringify(verifierOf(wrapper))),
    abandon: () => bestEffort(() => host.disk.remove(run.folder)),
  }).catch(RunStartError.explain(`The verifier of event ${eventId}`));
  const outcome = await awaitVerifier(dispatch, verifierOf(process), { exited, signal });
  standby.dismiss();
  return outcome;
}

/** Every kind of end is recorded, so that an earlier pass is not taken for this run's result. */
export async function awaitVerifier(
  dispatch: Dispatch,
  verifier: Verifier,
  options: Pick<Limits, "exited" | "signal"> = {},
): Promise<Required<Outcome>> {
  const { host } = dispatch;
  const timeLeftMs = countdown(host.clock, verifier.startedAt, verifier.timeoutMs);
  const limits = { ...options, timeLeftMs, graceMs: GRACE_MS };
  const { exit, stoppedFor } = await awaitRun(host, runOf(dispatch, verifier), limits);
  if (exit && !stoppedFor) return record(dispatch, verifier.eventId, outcomeOf(dispatch, verifier, exit));
  const outcome = stoppedFor === "aborted" ? "interrupted" : (stoppedFor ?? "lost");
  const result = { ...outcomeOf(dispatch, verifier, undefined).result, outcome };
  return record(dispatch, verifier.eventId, { status: "failed", result });
}

async function record(dispatch: Dispatch, eventId: string, outcome: Required<Outcome>): Promise<Required<Outcome>> {
  const { status, result } = outcome;
  await dispatch.commit(() => [{ type: "task.verified", eventId, passed: status === "completed", result }]);
  return outcome;
}
