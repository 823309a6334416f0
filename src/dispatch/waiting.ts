import { isRunning, mayClaim } from "../commands/handlers.js";
import { BUILTIN } from "../commands/registry.js";
import { DispatchError } from "../errors/dispatch.js";
import { currentHop, type Delivery, stageOf, uncertaintyOf } from "../projections/delivery.js";
import { isSameGeneration } from "../projections/hop.js";
import type { Dispatch } from "./dispatch.js";
import { type Driver, driving } from "./driver.js";
import { explainFailure, explainUncertainty, explainWait, READINESS_ADVICE } from "./explain.js";
import { type Presence, roleOf } from "./roles/host.js";

interface Wait {
  timeoutMs: number;
  signal: AbortSignal;
  tell(message: string): void;
}

/** Drives until the event has completed. Any other end of the wait is thrown, and cancels nothing. */
export async function awaitCompletion(
  dispatch: Dispatch,
  eventId: string,
  { timeoutMs, signal, tell }: Wait,
): Promise<void> {
  const live = () => dispatch.ledger.read().deliveries.get(eventId);
  let [told, hasReachedHerdr] = ["", false];
  let fault: DispatchError | undefined;
  const isOver = (driver: Driver) => {
    const delivery = live();
    if (!delivery || uncertaintyOf(delivery) || signal.aborted) return true;
    const stage = stageOf(delivery);
    const role = stage === "handler" ? undefined : roleOf(dispatch.registry, { stage, delivery });
    const seen = role && driver.courier.seen.get(role.name);
    const isMissing = seen instanceof DispatchError && seen.code === "herdr_unavailable";
    // A restart of Herdr is waited out. One that was never there is not.
    hasReachedHerdr ||= seen !== undefined && !isMissing && role?.kind !== BUILTIN;
    if (isMissing && !hasReachedHerdr) fault = new DispatchError(seen.code, `${seen.message} The event stays queued.`);
    else if (seen && role === dispatch.registry.computer && isBehindUncertainReadiness(dispatch, delivery, seen))
      fault = new DispatchError("delivery_unknown", READINESS_ADVICE);
    const isBusy =
      role &&
      driver.courier.awaited.has(role.name) &&
      !(seen instanceof DispatchError) &&
      `${role.name} is ${seen?.status}.`;
    const waiting =
      explainWait(dispatch.ledger.read(), delivery)?.detail ?? (seen instanceof DispatchError ? seen.message : isBusy);
    if (waiting && waiting !== told && !fault) tell(`Waiting: ${waiting}`);
    told = waiting || told;
    return fault !== undefined;
  };
  await driving(dispatch, (driver) => driver.until(() => isOver(driver), timeoutMs));

  const delivery = dispatch.require(eventId);
  if (delivery.end?.status === "completed") return;
  if (delivery.end) throw new DispatchError("event_failed", `Event ${eventId} failed: ${explainFailure(delivery)}`);
  const uncertainty = explainUncertainty(delivery);
  if (uncertainty)
    throw new DispatchError(
      "delivery_unknown",
      `Event ${eventId} is uncertain (${uncertainty.reason}). ${uncertainty.detail}`,
    );
  throw (
    fault ??
    new DispatchError(
      signal.aborted ? "interrupted" : "timeout",
      `Event ${eventId} is still pending, and goes on. Submit the same id to wait again.`,
    )
  );
}

function isBehindUncertainReadiness({ ledger }: Dispatch, delivery: Delivery, seen: Presence | DispatchError): boolean {
  const { readiness } = ledger.read();
  const isOfThisAgent =
    readiness && !(seen instanceof DispatchError) && isSameGeneration(readiness.generation, seen.generation);
  return Boolean(isOfThisAgent) && readiness?.state === "delivery_unknown" && !currentHop(delivery);
}

/** Waits for the event's handler if it is running or is this process's to run, and then sends what has come due. */
export async function seeHandlerOut(dispatch: Dispatch, eventId = ""): Promise<void> {
  await driving(dispatch, async (driver) => {
    await driver.until(() => {
      const delivery = dispatch.ledger.read().deliveries.get(eventId);
      return !isRunning(delivery) && !mayClaim(delivery, dispatch.host.processes.self);
    });
    await driver.advance();
  });
}
