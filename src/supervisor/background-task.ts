import { toError } from "../errors/base.js";
import type { Fleet } from "../jobs/fleet.js";

/** Work that a supervisor's check starts and does not wait for. It runs one at a time, with a rest between. */
export class Chore {
  /** Infinite while it runs. */
  #endedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly fleet: Fleet) {}

  startIfRested(restMs: number, work: () => Promise<unknown>): void {
    const { store, watcher } = this.fleet;
    const { clock } = store.host;
    if (clock.monotonic() - this.#endedAt < restMs) return;
    this.#endedAt = Number.POSITIVE_INFINITY;
    work()
      .catch((error) => watcher.onError(toError(error)))
      .finally(() => (this.#endedAt = clock.monotonic()));
  }
}
