import { isStillRegistered } from "../commands/freeze.js";
import { conflict, DispatchError } from "../errors/dispatch.js";
import type { Outcome } from "../events/dispatch.js";
import { Alarm } from "../store/alarm.js";
import type { Dispatch } from "./dispatch.js";
import { invocationOf, obstacleTo } from "./handlers/invocation.js";
import { GRACE_MS, newRunId, outcomeOf, type RunHandle, runOf, spawnHeld } from "./handlers/runs.js";

const LOOK_MS = 250;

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
  let outcome: Required<Outcome> = { status: "failed", result: { outcome: "not_started", reason: reason ?? null } };
  if (!reason) {
    const { gate, handle } = await spawnHeld(dispatch, registry.paths.state, runId, request);
    gate.open();
    outcome = await awaitEnd(dispatch, handle, gate.exited, definition.timeout_seconds * 1000, signal);
  }
  const { status, result } = outcome;
  await dispatch.commit(() => [{ type: "task.verified", eventId, passed: status === "completed", result }]);
  return outcome;
}

async function awaitEnd(
  dispatch: Dispatch,
  handle: RunHandle,
  exited: Promise<unknown>,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Required<Outcome>> {
  const { clock } = dispatch.host;
  const [run, alarm, deadline] = [runOf(dispatch, handle), new Alarm(clock), clock.monotonic() + timeoutMs];
  void exited.then(alarm.ring);
  for (; !signal.aborted && clock.monotonic() < deadline; await alarm.sleep(LOOK_MS)) {
    const seen = run.inspect();
    if (seen.state === "exited") return outcomeOf(dispatch, handle, seen.exit);
    if (seen.state === "vanished")
      throw new DispatchError("verification_failed", "The verifier was killed, and left no exit status.");
  }
  await run.terminate(() => GRACE_MS);
  if (signal.aborted) throw new DispatchError("verification_failed", "The verifier was interrupted.");
  return outcomeOf(dispatch, handle, undefined);
}
