import { type Clock, pause } from "../../common/clock.js";
import { coalesced } from "../../common/coalesced.js";
import type { ProcessScan, ProcessTable } from "./process-table.js";

/** After a round of scans that had several callers, the next waits this many times as long as that one took. */
const REST_FACTOR = 3;
const LONGEST_REST_MS = 500;

/**
 * Lets all the terminations in a process share each scan of the process table. A scan costs as much as there are
 * processes, so a scan for each would make stopping many runs quadratic.
 */
export class SharedScans {
  static readonly #byTable = new WeakMap<ProcessTable, SharedScans>();
  #round: Promise<ProcessScan> | undefined;
  #callers = 0;
  #restsUntil = 0;

  static of(host: { processes: ProcessTable; clock: Clock }): SharedScans {
    const scans = SharedScans.#byTable.get(host.processes) ?? new SharedScans(host.processes, host.clock);
    SharedScans.#byTable.set(host.processes, scans);
    return scans;
  }

  private constructor(
    private readonly processes: ProcessTable,
    private readonly clock: Clock,
  ) {}

  /** A scan that is taken after this call. Callers gather during the rest between rounds. */
  next(): Promise<ProcessScan> {
    this.#callers++;
    this.#round ??= pause(this.clock, this.#restsUntil - this.clock.monotonic()).then(() => {
      if (this.#callers > 1) this.#restAfterRound();
      [this.#round, this.#callers] = [undefined, 0];
      return this.processes.scan();
    });
    return this.#round;
  }

  /** Another scan within this turn of the event loop, for callers that have frozen processes and must not leave them so. */
  readonly again = coalesced(() => this.processes.scan());

  #restAfterRound(): void {
    const { clock } = this;
    const began = clock.monotonic();
    // This fires once every caller has used the scan, and any further ones that `again` gave it.
    clock.after(0, () => {
      const now = clock.monotonic();
      this.#restsUntil = now + Math.min((now - began) * REST_FACTOR, LONGEST_REST_MS);
    });
  }
}
