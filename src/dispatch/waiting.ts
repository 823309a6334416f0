import { isRunning, mayClaim } from "../commands/handlers.js";
import { DispatchError } from "../errors/dispatch.js";
import { uncertaintyOf } from "../projections/submission.js";
import type { Dispatch } from "./dispatch.js";
import { type Driver, driving } from "./driver.js";
import { eventFailed, explainUncertainty } from "./explain.js";
import { WaitReporter } from "./wait-reporter.js";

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
  const reporter = new WaitReporter(dispatch, tell);
  const isOver = ({ sender }: Driver) => {
    const submission = dispatch.ledger.read().unfinished.get(eventId);
    if (!submission || uncertaintyOf(submission) || signal.aborted) return true;
    reporter.update(submission, sender);
    return reporter.fault !== undefined;
  };
  await driving(dispatch, async (driver) => {
    await driver.until(() => isOver(driver), timeoutMs);
    await leaveHopsToWatcher(dispatch, driver, eventId);
  });

  const submission = dispatch.require(eventId);
  if (submission.end?.status === "completed") return;
  if (submission.end) throw eventFailed(submission);
  const uncertainty = explainUncertainty(submission);
  if (uncertainty)
    throw new DispatchError(
      "delivery_unknown",
      `Event ${eventId} is uncertain (${uncertainty.reason}). ${uncertainty.detail}`,
    );
  throw (
    reporter.fault ??
    new DispatchError(
      signal.aborted ? "interrupted" : "timeout",
      `Event ${eventId} is still pending, and has not been cancelled. Submit the same id to wait again.`,
    )
  );
}

/** Waits for the event's handler if it is running or is this process's to run, and then sends what has come due. */
export async function awaitHandler(dispatch: Dispatch, eventId = ""): Promise<void> {
  await driving(dispatch, async (driver) => {
    await driveUntilHandlerEnds(dispatch, driver, eventId);
    await leaveHopsToWatcher(dispatch, driver, eventId);
  });
}

/** For the detached watcher: waits for the handler to end, and then for a busy agent, up to the hop timeout. */
export async function watchDetached(dispatch: Dispatch, eventId: string): Promise<void> {
  await driving(dispatch, async (driver) => {
    await driveUntilHandlerEnds(dispatch, driver, eventId);
    await driver.until(() => !driver.sender.isAwaitingBusyRole, dispatch.registry.hopTimeoutSeconds * 1000);
  });
}

async function driveUntilHandlerEnds(dispatch: Dispatch, driver: Driver, eventId: string): Promise<void> {
  await driver.until(() => {
    const submission = dispatch.ledger.read().unfinished.get(eventId);
    return !isRunning(submission) && !mayClaim(submission, dispatch.host.processes.self);
  });
  await driver.advance();
}

/** An agent counts as busy while its callback runs, so a detached watcher must often send its next hop. */
async function leaveHopsToWatcher(dispatch: Dispatch, { sender }: Driver, eventId: string): Promise<void> {
  if (sender.isAwaitingBusyRole) (await dispatch.spawnWatcher("event", eventId)).release();
}
