import type { EventEmitter } from "node:events";
import type { FleetOutline } from "../../commands/configure.js";
import { FleetManagerError, toError } from "../../errors/base.js";
import { isLedgerLost } from "../../errors/ledger.js";
import type { ConfigChange } from "../../events/fleet.js";
import type { JobEnded } from "../../events/job.js";
import type { Job } from "../../projections/job.js";
import { pause } from "../../store/clock.js";
import type { Fleet } from "../fleet.js";
import { recordedJob } from "../jobs/history.js";
import { explainFailure, metadataOf } from "../jobs/metadata.js";
import { type Activity, ActivityFeed } from "../logs/activity.js";
import { recordedOutline } from "../outline.js";
import type {
  ConfigReloadedPayload,
  FleetManagerEventMap,
  FleetManagerEventName,
  FleetManagerLogger,
} from "./types.js";

const FROM_THE_LEDGER = /^(?:job|schedule|config):/;
const RETRY_MS = 1000;

/** Emits a manager's events. Those of jobs and schedules come from the ledger, so they cover every process. */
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
    // The ledger is followed only for those who listen.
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
    this.#pumping = this.#pump(this.#feed).finally(() => {
      this.#feed = undefined;
      this.#release(Number.POSITIVE_INFINITY);
    });
  }

  async #pump(feed: ActivityFeed): Promise<void> {
    const { clock } = (this.#fleet as Fleet).store.host;
    for (;;) {
      try {
        for await (const activity of feed) {
          if (activity.kind !== "commit") this.#announce(activity, this.#fleet as Fleet);
          // Whoever waited for this commit gets a turn to add listeners before the job's output comes.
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

  #announce(activity: Exclude<Activity, { kind: "commit" }>, fleet: Fleet): void {
    if (activity.kind === "output") {
      const { jobId, agent: agentName } = activity.job.start;
      for (const { text, type, at } of activity.outputs) {
        this.emit("job:output", { jobId, agentName, output: text, outputType: type, timestamp: at });
      }
      return;
    }
    const { event, job, at: timestamp } = activity;
    if (event.type === "schedule.fired") {
      const { agent: agentName, schedule: scheduleName } = event;
      this.emit("schedule:triggered", {
        agentName,
        scheduleName,
        schedule: scheduleOf(fleet, agentName, scheduleName),
        timestamp,
      });
    } else if (event.type === "schedule.skipped") {
      this.emit("schedule:skipped", {
        agentName: event.agent,
        scheduleName: event.schedule,
        reason: event.reason,
        timestamp,
      });
    } else if (event.type === "job.started" && job) {
      const metadata = metadataOf(fleet.store, job);
      this.emit("job:created", { job: metadata, agentName: event.agent, scheduleName: event.schedule, timestamp });
      const original = event.forkedFrom && recordedJob(fleet.store, event.forkedFrom);
      if (original)
        this.emit("job:forked", {
          job: metadata,
          originalJob: metadataOf(fleet.store, original),
          agentName: event.agent,
          timestamp,
        });
    } else if (event.type === "fleet.reloaded" && !this.ownReloadIds.delete(event.reloadId) && event.bySupervisor) {
      const outline = recordedOutline(fleet.store.ledger.read()) ?? fleet.outline;
      this.emit("config:reloaded", reloadedPayload(outline, event.changes, timestamp));
    } else if (event.type === "job.ended" && job) {
      this.#announceEnd(fleet, job, event, timestamp);
    }
  }

  #announceEnd({ store }: Fleet, job: Job, end: JobEnded, timestamp: string): void {
    const metadata = metadataOf(store, job);
    const common = { job: metadata, agentName: end.agent, durationSeconds: metadata.duration_seconds ?? 0, timestamp };
    if (end.status === "completed") {
      this.emit("job:completed", { ...common, exitReason: end.reason });
    } else if (end.status === "cancelled") {
      this.emit("job:cancelled", { ...common, terminationType: end.termination ?? "graceful" });
    } else {
      this.emit("job:failed", {
        ...common,
        exitReason: end.reason,
        error: new FleetManagerError(explainFailure(store, job)),
      });
    }
  }
}

export function reloadedPayload(
  { agents, configPath }: FleetOutline,
  changes: ConfigChange[],
  timestamp: string,
): ConfigReloadedPayload {
  return { agentCount: agents.size, agentNames: [...agents.keys()], configPath, changes, timestamp };
}

/** Another process may have fired a schedule that this one's config lacks. Then its recorded outline stands in. */
function scheduleOf({ loaded, store }: Fleet, agent: string, name: string) {
  const configured = loaded.agents.get(agent)?.config.schedules[name];
  if (configured) return configured;
  const outline = store.ledger.read().agents.get(agent)?.schedules.get(name)?.outline;
  const timing =
    outline?.type === "cron"
      ? { cron: outline.cron }
      : outline?.type === "interval"
        ? { interval: outline.interval }
        : {};
  return { type: outline?.type ?? "interval", enabled: true, ...timing };
}
