import * as fc from "fast-check";
import { switchSchedule } from "../../../../src/commands/schedules.js";
import { queueOf } from "../../../../src/projections/queue.js";
import { watchedJobs } from "../../../../src/projections/running-jobs.js";
import { DAY } from "../../../support/fleet-model.js";
import { Random } from "../../../support/random.js";
import { historiesOf } from "../../histories.js";
import { FleetModel } from "./model.js";
import { endPrograms, upsetProgram } from "./programs.js";
import { checkSchedules, deliver, drainQueue, flipSchedule, trigger } from "./requests.js";
import { actLate, configure, passTime, reload, restart, stop, tidy, upheave, useSession } from "./upkeep.js";
import { adopt, cancel, takeTurn, watchJobs } from "./watching.js";
import { giveUpOnJob, hearGrants, join, loseWorker, offerJobs, report } from "./workers.js";

/** Each with how often it is taken. */
const ACTIONS = new Map([
  ...[passTime, checkSchedules, drainQueue, endPrograms, actLate].map((action) => [action, 10]),
  [watchJobs, 24],
  ...[trigger, deliver, offerJobs, hearGrants, report, cancel].map((action) => [action, 5]),
  ...[upsetProgram, giveUpOnJob, adopt, join, restart, reload, flipSchedule].map((action) => [action, 3]),
  ...[stop, loseWorker, tidy, useSession, upheave].map((action) => [action, 1]),
]);
const BY_NAME = Object.fromEntries(ACTIONS.keys().map((action) => [action.name, action]));
const MOST_ROUNDS = 200;

/** Any order of commands by any processes, with late and repeated ones, and a clock that goes both ways. */
export const histories = historiesOf(Object.fromEntries([...ACTIONS].map(([{ name }, weight]) => [name, weight])), 200);

export function startedFleet() {
  const model = new FleetModel();
  restart(model, new Random(0));
  configure(model);
  join(model, undefined, "small");
  return model;
}

export function play(history) {
  const model = startedFleet();
  for (const { action, seed } of history) BY_NAME[action](model, new Random(seed));
  return model;
}

/**
 * Lets the services work in peace, with nothing new asked of them, until they have nothing left to do.
 * No program here ends by itself, so each must be stopped by its timeout.
 */
export function settle(model) {
  const random = new Random(0);
  model.isCalm = true;
  configure(model);
  for (
    let round = 0;
    round < MOST_ROUNDS && watchedJobs(model.state).length + queueOf(model.state).length > 0;
    round++
  ) {
    for (const { agent, schedule } of model.state.inbox ?? []) {
      const { outline } = model.state.agents.get(agent).schedules.get(schedule);
      model.commit(switchSchedule(model.state, agent, outline, true));
    }
    // A delivery gives way to a timed schedule that has waited longer.
    for (const outline of model.state.agents.get("hooked").outline.schedules.filter(({ type }) => type !== "webhook"))
      if (model.state.inbox?.length && !model.state.retries?.length)
        model.commit(switchSchedule(model.state, "hooked", outline, false));
    join(model, random, "big");
    for (const action of [drainQueue, offerJobs, hearGrants, report]) action(model, random);
    const waits = watchedJobs(model.state).map(({ start }) => takeTurn(model, random, start.jobId));
    if (waits.every(({ action }) => action === "wait")) model.pass(Math.min(DAY, ...waits.map(({ ms }) => ms)));
  }
  return model;
}

/** Every property is given the same histories, so each is played only once. */
const settled = new Map();

/** Checks the model after each of many histories, once it has settled. */
export function forAllFleets(check, numRuns = 150) {
  const modelOf = (history) => settled.getOrInsertComputed(JSON.stringify(history), () => settle(play(history)));
  return fc.assert(
    fc.property(histories, (history) => void check(modelOf(history))),
    { numRuns },
  );
}
