import type { Occurrence } from "../commands/occurrences.js";
import { CLOCK_SLACK_MS, type Moment, nextScheduleAction, type ScheduleAction } from "../commands/schedules.js";
import { isSupervising } from "../commands/supervisor.js";
import { pause } from "../common/clock.js";
import type { ScheduleOutline } from "../events/outline.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { FleetStore } from "../state/fleet-store.js";

export type Fire = (agent: string, schedule: string, occurrence: () => Occurrence) => Promise<void>;

/** The moment for one schedule, with `steppedBackMs` adjusted for when that schedule last fired. */
type MomentOf = (agent: string, schedule: string) => Moment;

interface Pending {
  agent: string;
  outline: ScheduleOutline;
  next: ScheduleAction;
}

/** A gap between checks that is this much longer than planned means that the machine slept, or the clock jumped. */
const GAP_MS = 30_000;
const MOST_EVENTS_PER_COMMIT = 1000;

/** Does what each recorded schedule needs. It only starts jobs and never waits for one. */
export class Scheduler {
  checkCount = 0;
  firedCount = 0;
  lastCheck: { now: number; monotonic: number } | undefined;
  #watchingSince: number;
  /** How long the last check took. A long round of starts is not a gap. */
  #busyMs = 0;
  /** For each schedule that the last check fired, how far the wall clock was then ahead of the monotonic one. */
  #clockOffsetsAtFiring = new Map<string, number>();

  constructor(
    private readonly store: FleetStore,
    private readonly options: { checkIntervalMs: number; fire: Fire; onError(error: unknown): void },
  ) {
    this.#watchingSince = store.host.clock.now();
  }

  /** Returns the time until the next check. */
  async check(isHalted: () => boolean): Promise<number> {
    const { clock } = this.store.host;
    const moment = this.#moment();
    const momentOf = this.#momentOf(moment);
    const began = clock.monotonic();
    const { pending, nextDueAt } = survey(this.store.ledger.read(), momentOf);
    await this.#record(
      pending.filter(({ next }) => next.action === "record"),
      momentOf,
    );

    const due = pending.flatMap(({ next, ...rest }) =>
      next.action === "fire" ? { ...rest, cursor: next.cursor } : [],
    );
    // Longest waiting first, so that an agent's busiest schedule cannot starve its others.
    for (const { agent, outline } of due.sort((a, b) => (a.cursor ?? 0) - (b.cursor ?? 0))) {
      if (isHalted()) break;
      // Worked out again, since an earlier firing may have taken the agent's last slot.
      const next = nextScheduleAction(this.store.ledger.read(), agent, outline, {
        ...moment,
        now: clock.now(),
        steppedBackMs: 0,
      });
      if (next.action !== "fire") continue;
      await this.options.fire(agent, outline.name, next.occurrence).catch(this.options.onError);
      this.#clockOffsetsAtFiring.set(`${agent}/${outline.name}`, clock.now() - clock.monotonic());
      await pause(clock);
    }
    this.#busyMs = clock.monotonic() - began;
    this.firedCount = this.store.ledger.read().supervisor?.firedCount ?? this.firedCount;
    this.checkCount++;
    return Math.min(this.options.checkIntervalMs, nextDueAt - clock.now());
  }

  #moment(): Moment {
    const { clock } = this.store.host;
    const last = this.lastCheck;
    const [now, monotonic] = [clock.now(), clock.monotonic()];
    const driftMs = last ? now - last.now - (monotonic - last.monotonic) : 0;
    const steppedBackMs = driftMs < -CLOCK_SLACK_MS ? Math.round(-driftMs) : 0;
    if (last && now - last.now > this.#busyMs + this.options.checkIntervalMs + GAP_MS) this.#watchingSince = now;
    this.#watchingSince = Math.min(this.#watchingSince - steppedBackMs, now);
    this.lastCheck = { now, monotonic };
    return { now, watchingSince: this.#watchingSince, steppedBackMs };
  }

  /** A firing after the clock stepped back already has the new time, so its cursor must not be moved back again. */
  #momentOf(moment: Moment): MomentOf {
    const offsets = this.#clockOffsetsAtFiring;
    this.#clockOffsetsAtFiring = new Map();
    if (moment.steppedBackMs === 0) return () => moment;
    const offset = moment.now - this.store.host.clock.monotonic();
    return (agent, schedule) => {
      const sinceFiringMs = Math.round((offsets.get(`${agent}/${schedule}`) ?? Number.POSITIVE_INFINITY) - offset);
      return {
        ...moment,
        steppedBackMs: sinceFiringMs > CLOCK_SLACK_MS ? Math.min(sinceFiringMs, moment.steppedBackMs) : 0,
      };
    };
  }

  async #record(pending: Pending[], momentOf: MomentOf): Promise<void> {
    const { ledger, host } = this.store;
    for (let start = 0; start < pending.length; start += MOST_EVENTS_PER_COMMIT) {
      await ledger.commit((state) => {
        if (!isSupervising(state, host.processes.self)) return [];
        return pending.slice(start, start + MOST_EVENTS_PER_COMMIT).flatMap(({ agent, outline }) => {
          const next = nextScheduleAction(state, agent, outline, momentOf(agent, outline.name));
          return next.action === "record" ? next.event : [];
        });
      });
    }
  }
}

function survey(state: FleetState, momentOf: MomentOf): { pending: Pending[]; nextDueAt: number } {
  const pending: Pending[] = [];
  let nextDueAt = Number.POSITIVE_INFINITY;
  for (const [agent, known] of state.agents) {
    for (const outline of known.outline?.schedules ?? []) {
      const next = nextScheduleAction(state, agent, outline, momentOf(agent, outline.name));
      if (next.action !== "wait") pending.push({ agent, outline, next });
      else if (next.until !== undefined && next.until < nextDueAt) nextDueAt = next.until;
    }
  }
  return { pending, nextDueAt };
}
