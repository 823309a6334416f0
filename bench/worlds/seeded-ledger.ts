import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { isoTime } from "../../src/events/commit.js";
import { encodeCommit, NO_SUM, sumOfLine } from "../../src/store/commit-line.js";

export const HOUR_MS = 3_600_000;

/** Writes a past straight to a ledger's file, with no lock and no fsync. */
export class SeededLedger<Event> {
  /** Of the commits from here on. */
  at = isoTime(Date.now() - HOUR_MS);
  readonly process = {
    pid: 4242,
    start: "123456789",
    boot: "3f1c2a54-9d0e-4b7a-8c11-5e6f7a8b9c0d",
    namespace: "4026531836",
  };
  #events = 0;
  #seq = 0;
  #prev = NO_SUM;
  #lines: string[] = [];

  constructor(private readonly directory: string) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
  }

  readonly commit = (...events: Event[]): void => {
    const seq = ++this.#seq;
    this.#events += events.length;
    const by = { name: "benchmark", pid: this.process.pid };
    const line = encodeCommit({
      seq,
      prev: this.#prev,
      at: this.at,
      id: "0a1b2c3d4e5f",
      by,
      events,
      format: seq === 1 ? 1 : undefined,
    });
    this.#prev = sumOfLine(line);
    if (this.#lines.push(line) >= 10_000) this.flush();
  };

  /** Moves `at` evenly to an hour ago while the caller commits so many events. Gives the share that it has committed. */
  *spread(count: number): Generator<number> {
    const [first, sinceMs, untilMs] = [this.#events, Date.parse(this.at), Date.now() - HOUR_MS];
    while (this.#events < first + count) {
      const share = (this.#events - first) / count;
      this.at = isoTime(sinceMs + share * (untilMs - sinceMs));
      yield share;
    }
  }

  readonly flush = (): void => {
    appendFileSync(join(this.directory, "ledger.jsonl"), this.#lines.join(""));
    this.#lines = [];
  };
}
