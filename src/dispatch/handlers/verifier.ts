import { isStillRegistered } from "../../commands/freeze.js";
import { Alarm } from "../../common/alarm.js";
import { conflict } from "../../errors/dispatch.js";
import type { Outcome } from "../../events/dispatch.js";
import type { Dispatch } from "../dispatch.js";
import { invocationOf, obstacleTo } from "./invocation.js";
import { GRACE_MS, newRunId, outcomeOf, type RunHandle, runOf, spawnHeld } from "./runs.js";

const LOOK_MS = 250;

/** All that a watcher needs, to take over from a caller that has died. */
interface Verifier extends RunHandle {
  eventId: string;
  deadlineMs: number;
}

/** Runs the task's verifier and records how it went. Nothing if the task has none. It may be repeated. */
export async function verify(
  dispatch: Dispatch,
  eventId: string,
  signal: AbortSignal,
): Promise<Required<Outcome> | undefined> {
  const delivery = dispatch.require(eventId);
  const { definition, project, task } = delivery.payload;
  const { registry } = (await dispatch.written()).adoption;
  if (delivery.end?.status !== "completed")
    throw conflict(`Event ${eventId} ${delivery.end ? "failed" : "has not completed"}, so there is nothing to verify.`);
  if (!isStillRegistered(registry, delivery.payload))
    throw conflict(`${project}/${task} has changed since event ${eventId} was frozen.`);
  if (!definition.verify_entrypoint) return undefined;

  const runId = newRunId("verifier");
  const request = invocationOf(dispatch, delivery, definition.verify_entrypoint, runId, dispatch.env);
  const reason = obstacleTo(dispatch, request);
  if (reason) return record(dispatch, eventId, { status: "failed", result: { outcome: "not_started", reason } });

  const { gate, handle } = await spawnHeld(dispatch, registry.paths.state, runId, request);
  const verifier = { ...handle, eventId, deadlineMs: dispatch.host.clock.now() + definition.timeout_seconds * 1000 };
  const standby = await dispatch.spawnWatcher("verifier", JSON.stringify(verifier)).catch((error) => {
    gate.close();
    throw error;
  });
  gate.open();
  const outcome = await seeVerifierOut(dispatch, verifier, gate.exited, signal);
  standby.dismiss();
  return outcome;
}

/** However it ends is recorded, so that an earlier pass does not stand for it. */
export async function seeVerifierOut(
  dispatch: Dispatch,
  verifier: Verifier,
  exited?: Promise<unknown>,
  signal?: AbortSignal,
): Promise<Required<Outcome>> {
  const { clock } = dispatch.host;
  const [run, alarm] = [runOf(dispatch, verifier), new Alarm(clock)];
  const stopped = (outcome: string): Required<Outcome> => ({
    status: "failed",
    result: { ...outcomeOf(dispatch, verifier, undefined).result, outcome },
  });
  void exited?.then(alarm.ring);
  for (; ; await alarm.sleep(LOOK_MS)) {
    const seen = run.inspect();
    if (seen.state === "exited") return record(dispatch, verifier.eventId, outcomeOf(dispatch, verifier, seen.exit));
    if (seen.state === "vanished") return record(dispatch, verifier.eventId, stopped("lost"));
    if (signal?.aborted || clock.now() >= verifier.deadlineMs) break;
  }
  await run.terminate(() => GRACE_MS);
  return record(dispatch, verifier.eventId, stopped(signal?.aborted ? "interrupted" : "timeout"));
}

async function record(dispatch: Dispatch, eventId: string, outcome: Required<Outcome>): Promise<Required<Outcome>> {
  const { status, result } = outcome;
  await dispatch.commit(() => [{ type: "task.verified", eventId, passed: status === "completed", result }]);
  return outcome;
}
