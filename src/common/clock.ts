export interface Clock {
  /** The wall clock, in milliseconds since 1970. It may step either way. */
  now(): number;
  /** Milliseconds from an arbitrary start. It never steps. */
  monotonic(): number;
  /** Calls back after a time, and gives a function that cancels. A background timer lets the process exit. */
  after(ms: number, callback: () => void, options?: { background?: boolean }): () => void;
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => Number(process.hrtime.bigint()) / 1e6,
  after(ms, callback, { background = false } = {}) {
    if (ms <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    let timer: NodeJS.Timeout;
    const wait = (leftMs: number) => {
      const next = leftMs > LONGEST_TIMER_MS ? () => wait(leftMs - LONGEST_TIMER_MS) : callback;
      timer = setTimeout(next, Math.min(leftMs, LONGEST_TIMER_MS));
      if (background) timer.unref();
    };
    wait(ms);
    return () => clearTimeout(timer);
  },
};

/** With no time given, it yields to the event loop. */
export function pause(clock: Clock, ms = 0): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}
