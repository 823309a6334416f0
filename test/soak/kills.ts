import { setTimeout } from "node:timers/promises";
import { Random } from "../support/random.js";
import { Tally } from "../support/tally.js";
import { Killer } from "./killer.js";
import { Load } from "./load.js";
import { faultsOf } from "./verdict.js";

const LOOK_MS = 200;
const ANSWERS = [
  ...["job start", "job end", "cancel", "claim", "release", "submission", "completion"],
  ...["delivery", "repeated delivery", "reload", "budget refusal"],
];
/** Each is a name in the verdict's tally. */
export const WORK = [
  ...["ran: jobs", "ran: handlers", "ran: hooks", "ran: retries", "ran: deliveries"],
  ...["ran: jobs with a budget", "ran: jobs after a reload", "schedule firings"],
];

/** Kills real processes under load, and keeps the load on until every kind of work has been done. */
export async function killUnderLoad(world, { kills, seed }) {
  await world.startCluster();
  const tally = new Tally();
  const load = new Load(world, new Random(seed, "load"));
  const killer = new Killer(world, new Random(seed, "kills"), tally);
  const hasDoneAllKinds = () => {
    const done = new Tally();
    faultsOf(world, load.acknowledgements, done);
    const wanted = [...WORK, ...ANSWERS.map((kind) => `acknowledged: ${kind}`)];
    return [...wanted, ...(world.hasCluster ? ["ran: jobs on workers"] : [])].every((name) => done.of(name) > 0);
  };

  const loading = load.run().catch((error) => load.faults.push(error.stack));
  const goOnUntil = async (isDone, work) => {
    while (load.faults.length === 0 && !isDone()) await work();
  };
  await goOnUntil(
    () => killer.kills >= kills,
    () => killer.strike(),
  );
  // On a slow machine no command may have outlived the kills.
  await goOnUntil(hasDoneAllKinds, () => setTimeout(LOOK_MS));
  load.isStopping = true;
  await loading;
  await load.settle();
  return { tally, faults: [...load.faults, ...faultsOf(world, load.acknowledgements, tally)] };
}
