import { describe, expect, test } from "vitest";
import { tempDirectory } from "../support/sandbox.js";
import { bundleSimulation } from "./bundle.js";
import { MUTANTS } from "./edits.js";
import { explain } from "./scenario.js";

const SEEDS = 300;

/** A run in which any of these never happened has not tested what it claims to. */
const MUST_HAPPEN = {
  fault: [
    ...["kill", "power loss"].flatMap((crash) =>
      ["before append", "part-way through append", "before fsync", "after fsync"].map((where) => `${crash} ${where}`),
    ),
    ...["node process killed between writes", "wrapper killed", "program killed", "process suspended"],
    ...["write refused by a full disk", "failed fsync", "cache deleted", "cache corrupted"],
    ...["two lock holders", "interrupted between system calls", "clock stepped back", "clock stepped forward"],
  ],
  "power loss": ["ledger's tail dropped", "ledger's tail cut", "ledger's tail garbled", "other file's name lost"],
  ledger: ["torn lines", "glued lines", "outraced lines", "rebuilt by a repair", "jobs adopted"],
  ran: ["job", "cron slot", "interval occurrence", "dispatch event"],
  outcome: ["success", "error", "cancelled", "timeout", "lost", "not_started"],
  "command done": "start stop trigger cancel switch claim release sweep submit reconcile repair".split(" "),
  checked: [
    "acknowledged commits",
    'answers of "already done"',
    "states of live processes",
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
  const steps = await stepsOf(7);
  expect(await stepsOf(7)).toEqual(steps);
  expect(await stepsOf(8)).not.toEqual(steps);
});

test.each(Object.entries(MUTANTS))("it fails with %s, and the seed replays that", async (_, { edit, promise }) => {
  const simulate = await bundleSimulation(tempDirectory(), edit);
  const { failure } = await simulate({ storms: [1, SEEDS] });
  expect(failure).toMatchObject({ promise });
  expect((await simulate({ replay: { seed: failure.seed } })).failure).toEqual(failure);
});

test("an edit whose text is gone from the source is refused", async () => {
  const stale = ["store/ledger.ts", "no such text", ""];
  await expect(bundleSimulation(tempDirectory(), stale)).rejects.toThrow("does not have exactly one");
});
