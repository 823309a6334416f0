import type { Clock } from "../common/clock.js";
import type { Disk } from "./disk.js";

/** File notifications can be lost or unavailable, so the file is also polled at this interval. */
const POLL_MS = 500;

/** Notifies listeners when a file changes. It watches only while it has any, and never keeps the process alive. */
export class Followers {
  readonly #listeners = new Set<() => void>();
  #stopWatching: (() => void) | undefined;

  constructor(
    private readonly disk: Disk,
    private readonly clock: Clock,
    private readonly path: string,
    private readonly hasChanged: () => boolean,
  ) {}

  add(listener: () => void): () => void {
    this.#listeners.add(listener);
    this.#stopWatching ??= this.#watch();
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      this.#stopWatching?.();
      this.#stopWatching = undefined;
    };
  }

  wake(): void {
    for (const listener of this.#listeners) listener();
  }

  #watch(): () => void {
    const wakeIfChanged = () => {
      if (this.hasChanged()) this.wake();
    };
    const schedulePoll = (): (() => void) =>
      this.clock.after(
        POLL_MS,
        () => {
          cancelPoll = schedulePoll();
          wakeIfChanged();
        },
        { background: true },
      );
    let cancelPoll = schedulePoll();
    const unwatch = this.disk.watch(this.path, wakeIfChanged);
    return () => {
      cancelPoll();
      unwatch();
    };
  }
}
