import { appendFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Tally } from "../support/tally.js";
import { killUnderLoad, WORK } from "./kills.js";
import { faultsOf } from "./verdict.js";
import { World } from "./world.js";

function newWorld() {
  const world = new World();
  onTestFinished(async () => {
    await world.close();
    world.remove();
  });
  return world;
}

test("30 kills under mixed load lose no acknowledged event and start nothing twice", { timeout: 180_000 }, async () => {
  const { faults, tally } = await killUnderLoad(newWorld(), { kills: 30, seed: 1 });
  expect(faults).toEqual([]);
  for (const name of ["kills", ...WORK]) expect(tally.of(name), name).toBeGreaterThan(0);
});

test("the verdict finds a lost commit and a second run", async () => {
  const world = newWorld();
  const jobId = (await world.run("herdbook trigger quick --json")).answer.job.id;
  const told = [{ kind: "job end", ledger: "fleet", event: { type: "job.ended", jobId } }];
  expect(faultsOf(world, told, new Tally())).toEqual([]);

  truncateSync(world.ledgers.fleet, world.read("fleet").entries.at(-2).end);
  appendFileSync(join(world.home, "runs"), `${jobId}\n`);
  expect(faultsOf(world, told, new Tally())).toEqual([
    expect.stringContaining("Acknowledged and lost"),
    `Ran twice: ${jobId}`,
    `Never ended: ${jobId}`,
    `Still owed: the end of ${jobId}`,
  ]);
});
