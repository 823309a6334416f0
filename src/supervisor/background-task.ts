import { toError } from "../errors/base.js";
import type { Fleet } from "../jobs/fleet.js";

/** Work that a supervisor's check starts and does not wait for. It runs one at a time, with a pause between. */
export class BackgroundTask {
  /** Infinite while it runs. */
  #endedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly fleet: Fleet) {}

  startIfDue(pauseMs: number, work: () => Promise<unknown>): void {
    const { store, watcher } = this.fleet;
    const { clock } = store.host;
    if (clock.monotonic() - this.#endedAt < pauseMs) return;
    this.#endedAt = Number.POSITIVE_INFINITY;
    work()
      .catch((error) => watcher.onError(toError(error)))
      .finally(() => (this.#endedAt = clock.monotonic()));
  }
}
