import { describe, expect, test } from "vitest";
import { tempDirectory } from "../support/sandbox.js";
import { bundleSimulation } from "./bundle.js";
import { explain } from "./scenario.js";

const SEEDS = 240;

/** A run in which any of these never happened has not tested what it claims to. */
const MUST_HAPPEN = {
  fault: [
    ...["kill", "power loss"].flatMap((crash) =>
      ["before append", "part-way through append", "before fsync", "after fsync"].map((where) => `${crash} ${where}`),
    ),
    ...["node process killed between writes", "wrapper killed", "program killed", "process suspended"],
    ...["write refused by a full disk", "failed fsync", "cache deleted", "cache corrupted"],
    ...["two lock holders", "interrupted between system calls", "clock stepped back", "clock stepped forward"],
    ...["kill before opening a gate", "link cut", "message lost", "message repeated", "message delayed"],
  ],
  "power loss": ["ledger's tail dropped", "ledger's tail cut", "ledger's tail garbled", "other file's name lost"],
  ledger: ["torn lines", "glued lines", "outraced lines", "rebuilt by a repair", "jobs adopted"],
  ran: [
    "job",
    "cron slot",
    "interval occurrence",
    "dispatch event",
    "hook",
    "delivery",
    "job with a budget",
    "job after a reload",
  ],
  "hook outcome": ["succeeded", "failed", "skipped", "cancelled", "interrupted"],
  "tried again": ["a job that failed", "a job that never ran", "a delivery that never ran"],
  "webhook answer": ["accepted", "duplicate"],
  event: [
    ...["retry.dropped", "schedule.backed_off", "trigger.refused", "fleet.reloaded", "fleet.reload_refused"],
    ...["job.assigned", "job.waiting", "worker.left"],
  ],
  outcome: ["success", "error", "cancelled", "timeout", "lost", "not_started"],
  "command done":
    "start worker stop reload trigger cancel switch deliver claim release sweep submit reconcile repair".split(" "),
  checked: [
    "acknowledged commits",
    'answers of "already done"',
    "states of live processes",
    "cancels of hooks",
    "output from a worker",
    ...["present", "deleted", "corrupted"].map((caches) => `rewinds with caches ${caches}`),
    "cost on a ledger longer than the bound",
  ],
};

async function run(plan) {
  const simulate = await bundleSimulation(tempDirectory());
  const { failure, counts } = await simulate(plan);
  expect(failure && explain(failure)).toBeUndefined();
  return counts;
}

describe("the five promises hold", { timeout: 300_000 }, () => {
  test(`in ${SEEDS} seeds of random faults`, async () => {
    const counts = await run({ storms: [1, SEEDS] });
    const names = Object.entries(MUST_HAPPEN).flatMap(([group, each]) => each.map((name) => `${group}: ${name}`));
    expect(names.filter((name) => !(counts[name] > 0))).toEqual([]);
    expect(counts.seeds).toBe(SEEDS);
  });

  test("with a kill, and with a power loss, at every write of one seed", async () => {
    const counts = await run({ tours: [1, 1] });
    const faults = Object.entries(counts).filter(([name]) => name.startsWith("fault: "));
    const crashes = faults.reduce((sum, [, count]) => sum + count, 0);
    expect(crashes).toBeGreaterThan(100);
    expect(crashes).toBe(2 * counts["tours: places for a crash"]);
  });
});

test("a seed gives the same steps each time, and another seed gives others", async () => {
  const simulate = await bundleSimulation(tempDirectory());
  const stepsOf = async (seed) => (await simulate({ replay: { seed } })).steps;
  const steps = await stepsOf(8);
  expect(await stepsOf(8)).toEqual(steps);
  expect(await stepsOf(16)).not.toEqual(steps);
});
