import { setImmediate } from "node:timers/promises";
import { FleetManagerError, systemCode } from "../../src/errors/base.js";
import { DispatchError } from "../../src/errors/dispatch.js";
import { isLedgerLost } from "../../src/errors/ledger.js";
import { Random } from "../support/random.js";
import { watcherMain } from "./commands.js";
import { ConfigFile } from "./config-file.js";
import { Killed } from "./machine/host.js";
import { Machine } from "./machine/machine.js";
import { Operator } from "./operator.js";
import { eavesdropFor } from "./promises/eavesdrop.js";
import { Oracle } from "./promises/oracle.js";
import { themeOf } from "./scenario.js";
import { seedIds } from "./seal.js";
import { DIRECTORIES, STATE } from "./site.js";
import { Terminal } from "./terminal.js";
import { Workload } from "./workload.js";

const STORM_MS = 6000;
const STORM_BURSTS = 10;
const TOUR_MS = 1000;
const WIND_DOWN_LOOK_MS = 200;
const LONGEST_WIND_DOWN_MS = 120_000;

let current: Oracle;

process.on("unhandledRejection", (error) => {
  for (let cause = error; cause; cause = cause.cause) if (cause instanceof Killed) return;
  current.breaches.add("no bugs", `unhandled: ${error.stack}`);
});

/**
 * Runs one seed, and gives the first breach if there is one. With no `crash` it is a storm of random faults.
 * With one, it is a short tour whose only fault is `{ kind, point }`, and none if the point is never reached.
 */
export async function simulate({ seed, crash }, tally, print) {
  let step = 0;
  const log = (text) => print?.(`${step} +${machine.timeline.monotonic}ms ${text}`);
  const machine = new Machine(seed, tally, log);
  const { timeline, faults } = machine;
  const theme = crash ? undefined : themeOf(seed);
  const config = new ConfigFile({ hasCluster: theme === "workers" });
  const oracle = new Oracle(machine, new Random(seed, "oracle"), config);
  const { breaches, replays } = oracle;
  // No process meets a damaged ledger here, since a repair comes first.
  const warn = (error) => {
    const isForUsers = error instanceof FleetManagerError || error instanceof DispatchError || systemCode(error);
    const isExpected = isForUsers && !isLedgerLost(error);
    if (isExpected) log(`error: ${error.message}`);
    else breaches.add("no bugs", error.stack);
  };
  const terminal = new Terminal(machine, { warn, oracle });
  const operator = new Operator(machine, new Random(seed, "operator"), replays, terminal, config);
  const workload = new Workload(machine, new Random(seed, "workload"), replays, operator, config);

  current = oracle;
  seedIds(seed);
  eavesdropFor(oracle);
  Object.assign(machine, { watcherMain, onError: warn, onPowerLoss: () => operator.recover() });
  for (const path of DIRECTORIES) machine.medium.makeDirectories(path, { isDurable: true });
  if (crash) {
    faults.planned = crash;
    workload.beginTour();
  } else {
    const caches = Object.values(STATE).map((directory) => `${directory}/cache`);
    faults.begin(STORM_MS, caches);
    workload.begin(STORM_MS, STORM_BURSTS, theme);
  }

  const windDown = (ms) => timeline.schedule(ms, { label: "the operator winds down", run: look });
  const look = () => {
    faults.end();
    if (timeline.monotonic > LONGEST_WIND_DOWN_MS) breaches.add("settling", "work is left long after the faults ended");
    if (operator.windDown()) windDown(WIND_DOWN_LOOK_MS);
    else oracle.afterRun();
  };
  windDown(crash ? TOUR_MS : STORM_MS);

  for (let task = timeline.next(); task && !breaches.first; task = timeline.next()) {
    step++;
    try {
      machine.perform(task);
      // Nothing in a run waits for the real world, so this lets the process go on until it waits for the machine.
      await setImmediate();
      machine.endIdleProcesses();
      oracle.afterStep();
    } catch (error) {
      breaches.add("no bugs", error.stack);
    }
  }

  tally.add("steps", step);
  for (const { passedOver } of Object.values(replays))
    for (const [kind, count] of Object.entries(passedOver)) tally.add(`ledger: ${kind} lines`, count);
  return { breach: breaches.first && { ...breaches.first, step }, crashPoints: faults.crashPoints };
}
