import { existsSync } from "node:fs";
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
