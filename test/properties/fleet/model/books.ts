import { DAY, HOUR } from "../../../support/fleet-model.js";
import { BUDGET_ZONE } from "./config.js";

/** The steps that follow this end, in order. */
export function stepsDue({ hooks }, { status, reason }) {
  return hooks.filter(({ on }) => on.includes(reason === "timeout" ? reason : status));
}

/** A repair or a copy gives up the queue, and the steps of the jobs that have ended. */
export const isWriteOff = ({ type }) => type === "ledger.repaired" || type === "fleet.copied";

const dayOf = (ms) => Math.floor((ms + BUDGET_ZONE.offsetMs) / DAY);

/** The slots and the money that are in use, worked out from the documented rules with none of the product's code. */
export class Books {
  outlines = new Map();
  #fleetUsd;
  /** By id, each job that has a slot: its start and, once it has ended, the shell hooks that it has left. */
  #holders = new Map();
  #charges = [];

  constructor(private readonly runs) {}

  enter(event) {
    const { type, jobId, agent } = event;
    const holder = this.#holders.get(jobId);
    if (type === "fleet.configured") this.#fleetUsd = event.budget?.perDayUsd;
    if (type === "agent.configured" || type === "agent.removed") this.outlines.set(agent, event.outline);
    if (type === "job.started") this.#holders.set(jobId, { start: event });
    if (type === "job.ended") {
      holder.hooksLeft = stepsDue(holder.start, event).filter(({ isShell }) => isShell);
      this.#charge(holder.start, event);
    }
    if (type === "hook.ended" && event.status !== "interrupted" && holder?.hooksLeft)
      holder.hooksLeft = holder.hooksLeft.filter(({ id }) => id !== event.hook);
    for (const [id, { hooksLeft }] of this.#holders)
      if (hooksLeft && (hooksLeft.length === 0 || isWriteOff(event))) this.#holders.delete(id);
  }

  freeSlotsOf(agent) {
    const used = [...this.#holders.values()].filter(({ start }) => start.agent === agent).length;
    return this.outlines.get(agent).maxConcurrent - used;
  }

  get running() {
    return [...this.#holders.values()].flatMap(({ start, hooksLeft }) => (hooksLeft ? [] : start));
  }

  /** Of the agent's budget and the fleet's, the smaller remainder. `measure` is `spentUsd` or `mostUsd`. */
  leftUsdOf(agent, now, measure) {
    const { budget } = this.outlines.get(agent);
    const leftOf = (limitUsd = Number.POSITIVE_INFINITY, isCounted = (_) => true) => {
      const today = this.#charges.filter((charge) => isCounted(charge) && dayOf(charge.at) === dayOf(now));
      const allowances = this.running.filter(isCounted).map((start) => start.budget?.reservedUsd ?? 0);
      return [...today.map((charge) => charge[measure]), ...allowances].reduce((left, usd) => left - usd, limitUsd);
    };
    if (budget === false) return Number.POSITIVE_INFINITY;
    return Math.min(
      leftOf(budget?.perDayUsd, (each) => each.agent === agent),
      leftOf(this.#fleetUsd),
    );
  }

  /** `mostUsd` is the most that it can have spent, for all that anybody knows. */
  #charge({ jobId, agent, budget }, { endedAt, usage, reason }) {
    const at = Date.parse(endedAt);
    const spentUsd = this.runs.get(jobId)?.costUsd ?? 0;
    const mostUsd = reason === "not_started" ? 0 : (usage?.costUsd ?? budget?.capUsd ?? 0);
    // Spending is remembered for about a day, so a clock that goes further and comes back finds some of it forgotten.
    for (const old of this.#charges) if (Math.abs(old.at - at) > DAY + HOUR) old.spentUsd = 0;
    this.#charges.push({ agent, at, spentUsd, mostUsd });
  }
}
