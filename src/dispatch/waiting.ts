import { isRunning, mayClaim } from "../commands/handlers.js";
import { DispatchError } from "../errors/dispatch.js";
import { uncertaintyOf } from "../projections/delivery.js";
import type { Dispatch } from "./dispatch.js";
import { type Driver, driving } from "./driver.js";
import { eventFailed, explainUncertainty } from "./explain.js";
import { Obstacles } from "./obstacles.js";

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
  const obstacles = new Obstacles(dispatch, tell);
  const isOver = ({ courier }: Driver) => {
    const delivery = dispatch.ledger.read().deliveries.get(eventId);
    if (!delivery || uncertaintyOf(delivery) || signal.aborted) return true;
    obstacles.look(delivery, courier);
    return obstacles.fault !== undefined;
  };
  await driving(dispatch, async (driver) => {
    await driver.until(() => isOver(driver), timeoutMs);
    await passOn(dispatch, driver, eventId);
  });

  const delivery = dispatch.require(eventId);
  if (delivery.end?.status === "completed") return;
  if (delivery.end) throw eventFailed(delivery);
  const uncertainty = explainUncertainty(delivery);
  if (uncertainty)
    throw new DispatchError(
      "delivery_unknown",
      `Event ${eventId} is uncertain (${uncertainty.reason}). ${uncertainty.detail}`,
    );
  throw (
    obstacles.fault ??
    new DispatchError(
      signal.aborted ? "interrupted" : "timeout",
      `Event ${eventId} is still pending, and has not been cancelled. Submit the same id to wait again.`,
    )
  );
}

/** Waits for the event's handler if it is running or is this process's to run, and then sends what has come due. */
export async function seeHandlerOut(dispatch: Dispatch, eventId = ""): Promise<void> {
  await driving(dispatch, async (driver) => {
    await outlastHandler(dispatch, driver, eventId);
    await passOn(dispatch, driver, eventId);
  });
}

/** The detached watcher's work: it outlasts the handler, and then waits for a busy agent for as long as a hop may take. */
export async function watchOver(dispatch: Dispatch, eventId: string): Promise<void> {
  await driving(dispatch, async (driver) => {
    await outlastHandler(dispatch, driver, eventId);
    await driver.until(() => !driver.courier.isAwaitingBusyRole, dispatch.registry.hopTimeoutSeconds * 1000);
  });
}

async function outlastHandler(dispatch: Dispatch, driver: Driver, eventId: string): Promise<void> {
  await driver.until(() => {
    const delivery = dispatch.ledger.read().deliveries.get(eventId);
    return !isRunning(delivery) && !mayClaim(delivery, dispatch.host.processes.self);
  });
  await driver.advance();
}

/** An agent is still at work while its callback runs, so its next hop must often be left to a watcher. */
async function passOn(dispatch: Dispatch, { courier }: Driver, eventId: string): Promise<void> {
  if (courier.isAwaitingBusyRole) (await dispatch.spawnWatcher("event", eventId)).release();
}
