import { Alarm } from "../common/alarm.js";
import { isInFlight } from "../projections/hop.js";
import type { Dispatch } from "./dispatch.js";
import { Admission } from "./handlers/admission.js";
import { Handlers } from "./handlers/handlers.js";
import { HopSender } from "./hop-sender.js";

/** Polling finds what the ledger does not announce: an agent going idle, a lease ending, another process's handler exiting. */
const POLL_MS = 250;
const SLOW_HERDR_MS = 1000;

/** Advances every event as far as it can go. Any number of processes may drive one ledger, and no daemon is needed. */
export class Driver {
  readonly sender: HopSender;
  readonly #handlers: Handlers;
  readonly #alarm: Alarm;
  readonly #background = new Set<Promise<unknown>>();
  #failure: unknown;

  constructor(
    private readonly dispatch: Dispatch,
    private readonly keepsReady = false,
  ) {
    const admission = new Admission(dispatch);
    this.#alarm = new Alarm(dispatch.host.clock);
    this.sender = new HopSender(dispatch, admission, this.#inBackground);
    this.#handlers = new Handlers(dispatch, admission, this.#inBackground, this.wake);
  }

  readonly wake = (): void => this.#alarm.ring();

  /** Does everything that can be done without waiting. */
  async advance(shouldStop = () => false, shouldAbort = shouldStop): Promise<void> {
    for (let hasRecorded = true; hasRecorded && !shouldStop();) {
      this.#throwFailure();
      hasRecorded = [await this.#handlers.advance(), await this.#sendHops(shouldAbort)].includes(true);
    }
  }

  /** If Herdr hangs, handlers still time out, and the caller can still stop waiting. */
  async #sendHops(shouldAbort: () => boolean): Promise<boolean> {
    const [alarm, abandon] = [new Alarm(this.dispatch.host.clock), new AbortController()];
    let isDone = false;
    const round = this.sender.advance(this.keepsReady, abandon.signal).finally(() => {
      isDone = true;
      alarm.ring();
    });
    const advanceHandlersMeanwhile = async () => {
      for (await alarm.sleep(SLOW_HERDR_MS); !isDone; await alarm.sleep(POLL_MS)) {
        if (await this.#handlers.advance()) this.wake();
        if (shouldAbort()) abandon.abort();
      }
    };
    return (await Promise.all([round, advanceHandlersMeanwhile()]))[0];
  }

  /** Advances whenever the ledger changes. False if the time ran out first. */
  async until(isDone: () => boolean, timeoutMs = Number.POSITIVE_INFINITY, onRound = () => {}): Promise<boolean> {
    const { ledger, host } = this.dispatch;
    const deadline = host.clock.monotonic() + timeoutMs;
    const leftMs = () => deadline - host.clock.monotonic();
    const unfollow = ledger.follow(this.wake);
    try {
      for (;;) {
        await this.advance(isDone, () => isDone() || leftMs() <= 0);
        onRound();
        if (isDone()) return true;
        if (leftMs() <= 0) return false;
        const { unfinished, readiness } = ledger.read();
        const isIdle = unfinished.size === 0 && !isInFlight(readiness) && this.sender.awaited.size === 0;
        await this.#alarm.sleep(Math.min(leftMs(), isIdle ? this.dispatch.registry.pollSeconds * 1000 : POLL_MS));
      }
    } finally {
      unfollow();
    }
  }

  /** Leaves nothing half done: prompts are reported, and handlers that still run have a watcher. */
  async close(): Promise<void> {
    this.#handlers.handOver();
    await Promise.all(this.#background);
    this.#throwFailure();
  }

  readonly #inBackground = (work: Promise<unknown>): void => {
    const done = work
      .catch((error) => (this.#failure ??= error))
      .finally(() => {
        this.#background.delete(done);
        this.wake();
      });
    this.#background.add(done);
  };

  #throwFailure(): void {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
  }
}

export async function driving<Result>(
  dispatch: Dispatch,
  work: (driver: Driver) => Promise<Result>,
  { keepsReady = false } = {},
): Promise<Result> {
  const driver = new Driver(dispatch, keepsReady);
  try {
    return await work(driver);
  } finally {
    await driver.close();
  }
}
