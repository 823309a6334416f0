import { expect, test } from "vitest";
import { tempDirectory } from "../support/sandbox.js";
import { bundleSimulation } from "./bundle.js";
import { MUTANTS } from "./edits.js";

/** A search ends at its first failure. Any change to the code reshuffles the seeds, so this is far more than is needed. */
const MOST_SEEDS = 4000;

test.each(Object.entries(MUTANTS))(
  "it fails with %s, and the seed replays that",
  { timeout: 300_000 },
  async (_, { edit, promise, theme }) => {
    const simulate = await bundleSimulation(tempDirectory(), edit);
    const { failure } = await simulate({ storms: [1, MOST_SEEDS], theme });
    expect(failure).toMatchObject({ promise });
    expect((await simulate({ replay: { seed: failure.seed } })).failure).toEqual(failure);
  },
);

test("an edit whose text is gone from the source is refused", async () => {
  const stale = ["store/ledger.ts", "no such text", ""];
  await expect(bundleSimulation(tempDirectory(), stale)).rejects.toThrow("does not have exactly one");
});
