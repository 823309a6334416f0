import { isRunning, mayClaim } from "../commands/handlers.js";
import { DispatchError } from "../errors/dispatch.js";
import { uncertaintyOf } from "../projections/delivery.js";
import type { Dispatch } from "./dispatch.js";
import { type Driver, driving } from "./driver.js";
import { explainFailure, explainUncertainty } from "./explain.js";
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
    obstacles.fault ??
    new DispatchError(
      signal.aborted ? "interrupted" : "timeout",
      `Event ${eventId} is still pending, and goes on. Submit the same id to wait again.`,
    )
  );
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
