import { existsSync } from "node:fs";
import { configureFleet } from "../src/commands/configure.js";
import { loadFleet } from "../src/config/load.js";
import { outlineOf } from "../src/config/outline-cache.js";
import { fleetProjection } from "../src/projections/fleet.js";
import { at, cli } from "./harness.js";
import { History } from "./seed.js";

export const MILLION_EVENTS_IN_JOBS = 333_334;
/** As many jobs as fit in the ledger after the last snapshot: the worst case for a new process. */
const UNCACHED_JOBS = 15;

/** A state directory with a past and its caches. Parts of the benchmark share one by its name. */
export function seed(fleet: string, name: string, agents: number, jobs: number): string {
  if (existsSync(at(name))) return at(name);
  const history = new History(at(name), agents).addJobs(jobs);
  cli(fleet, "jobs", "--state", at(name))();
  history.addJobs(UNCACHED_JOBS);
  return at(name);
}

/** Like `seed`, but with the config on record and the jobs spread evenly from a time until now, so that moments differ. */
export async function seedSince(fleet: string, name: string, jobs: number, sinceMs: number): Promise<string> {
  const outline = outlineOf(await loadFleet(fleet, {}));
  new History(at(name), outline.agents.size)
    .add(sinceMs, configureFleet(fleetProjection.initial(), outline))
    .addJobs(jobs, Math.floor((Date.now() - sinceMs) / jobs));
  cli(fleet, "jobs", "--state", at(name))();
  return at(name);
}
