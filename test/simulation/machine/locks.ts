import { basename, dirname } from "node:path";

const STALE_MS = 2000;

/** The ledgers' locks. Work waits here for its turn, and `Faults` may give it one while another process holds the lock. */
export class Locks {
  /** The paths of the locks that are held now, once for each holder. */
  held = [];
  #staleAt = new Map();

  constructor(private readonly machine) {}

  request(owner, path, work) {
    const { timeline, random } = this.machine;
    const waitMs = Math.max(0, (this.#staleAt.get(path) ?? 0) - timeline.monotonic) + random.below(30);
    return new Promise((resolve, reject) => {
      const label = `takes the lock in ${basename(dirname(path))}`;
      const run = () => {
        try {
          resolve(this.#hold(owner, path, work));
        } catch (error) {
          if (owner.isAlive) reject(error);
        }
      };
      timeline.schedule(waitMs, { owner, run, label, lockPath: path, canInterrupt: true });
    });
  }

  #hold(owner, path, work) {
    this.held.push(path);
    try {
      return work();
    } finally {
      this.held.pop();
      if (!owner.isAlive) this.#staleAt.set(path, this.machine.timeline.monotonic + STALE_MS);
    }
  }
}
