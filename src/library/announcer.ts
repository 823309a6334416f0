import type { EventEmitter } from "node:events";
import { ActivityFeed } from "../audit/logs/activity.js";
import { pause } from "../common/clock.js";
import { toError } from "../errors/base.js";
import { isLedgerLost } from "../errors/ledger.js";
import type { Fleet } from "../jobs/fleet.js";
import { announce } from "./announcements.js";
import type { FleetManagerEventMap, FleetManagerEventName, FleetManagerLogger } from "./types.js";

const FROM_THE_LEDGER = /^(?:job|schedule|config):/;
const RETRY_MS = 1000;

/** Emits a manager's events. Job and schedule events come from the ledger, so they cover every process. */
export class Announcer {
  /** The reloads that this manager announces by itself, as it makes them. */
  readonly ownReloadIds = new Set<string>();
  #fleet: Fleet | undefined;
  #feed: ActivityFeed | undefined;
  #pumping: Promise<void> | undefined;
  #announcedSeq = 0;
  #waiting: { seq: number; resolve(): void }[] = [];

  constructor(
    private readonly emitter: EventEmitter,
    private readonly logger: FleetManagerLogger,
  ) {
    // Follow the ledger only once there is a listener that needs it.
    emitter.on("newListener", (name) => FROM_THE_LEDGER.test(String(name)) && this.#follow());
  }

  attach(fleet: Fleet): void {
    this.#fleet = fleet;
    if (this.emitter.eventNames().some((name) => FROM_THE_LEDGER.test(String(name)))) this.#follow();
  }

  /** Announces what has been committed so far, and stops following. */
  async drain(): Promise<void> {
    this.#feed?.end("drain");
    await this.#pumping;
  }

  /** Resolves once this commit's events have been emitted. */
  async reached(seq: number): Promise<void> {
    if (this.#feed && seq > this.#announcedSeq)
      await new Promise<void>((resolve) => this.#waiting.push({ seq, resolve }));
  }

  /** A listener that throws or rejects is logged, and harms neither a job nor the other listeners. */
  emit<Name extends FleetManagerEventName>(name: Name, ...payload: FleetManagerEventMap[Name]): void {
    const report = (error: unknown) => this.logger.error(`A listener for "${name}" failed: ${toError(error).message}`);
    for (const listener of this.emitter.rawListeners(name)) {
      try {
        const result: unknown = listener.apply(this.emitter, payload);
        if (result instanceof Promise) result.catch(report);
      } catch (error) {
        report(error);
      }
    }
  }

  #follow(): void {
    const fleet = this.#fleet;
    this.#feed?.wake();
    if (!fleet || this.#feed) return;
    const wantsOutput = () => this.emitter.listenerCount("job:output") > 0;
    try {
      this.#feed = new ActivityFeed(fleet.store, { wantsOutput, background: true });
    } catch (error) {
      this.logger.error(toError(error).message);
      return;
    }
    this.#announcedSeq = this.#feed.began.seq;
    this.#pumping = this.#pump(this.#feed, fleet).finally(() => {
      this.#feed = undefined;
      this.#release(Number.POSITIVE_INFINITY);
    });
  }

  async #pump(feed: ActivityFeed, fleet: Fleet): Promise<void> {
    const { clock } = fleet.store.host;
    for (;;) {
      try {
        for await (const activity of feed) {
          if (activity.kind !== "commit") announce(this, fleet, activity);
          // Let callers that waited for this commit add their listeners before the job's output is emitted.
          else if (this.#release(activity.seq)) await pause(clock);
        }
        return;
      } catch (error) {
        if (isLedgerLost(error)) return;
        this.logger.error(`Events are delayed: ${toError(error).message}`);
        this.#release(Number.POSITIVE_INFINITY);
        await pause(clock, RETRY_MS);
      }
    }
  }

  #release(seq: number): boolean {
    if (Number.isFinite(seq)) this.#announcedSeq = seq;
    const due = this.#waiting.filter((waiter) => waiter.seq <= seq);
    this.#waiting = this.#waiting.filter((waiter) => waiter.seq > seq);
    for (const { resolve } of due) resolve();
    return due.length > 0;
  }
}
