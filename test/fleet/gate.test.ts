import { writeSync } from "node:fs";
import { expect, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { loadFleet } from "../../src/config/load.js";
import { Fleet } from "../../src/jobs/fleet.js";
import { Watcher } from "../../src/jobs/watcher.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { triggerJob } from "../../src/triggers/manual.js";
import { diskWithFiles } from "../support/notes-ledger.js";
import { isAlive, sandbox } from "../support/sandbox.js";

/** A fleet whose disk fails once, at the given step of the commit that holds an event of the given type. */
async function fleetFailingAt(step, eventType) {
  const box = sandbox({ agents: [{ name: "a", command: ["touch", "ran"] }] });
  const wrappers = [];
  const errors = [];
  let isArmed = true;
  const disk = diskWithFiles((file) => {
    let isTarget = false;
    const fail = (at) => {
      if (at !== step || !isTarget || !isArmed) return;
      isArmed = false;
      writeSync(-1, "");
    };
    return {
      append(bytes) {
        isTarget = bytes.includes(eventType);
        fail("append");
        file.append(bytes);
      },
      sync: () => fail("sync"),
    };
  });
  const spawnGated = async (request) => wrappers[wrappers.push(await systemHost.spawnGated(request)) - 1];
  const store = new FleetStore({ ...systemHost, disk, spawnGated }, box.stateDir, "test");
  store.prepare();
  const fleet = new Fleet(store, new Watcher(store, (error) => errors.push(error)), await loadFleet(box.dir), box.env);
  return { box, fleet, wrappers, errors };
}

test("a start that was not written runs nothing", async () => {
  const { box, fleet, wrappers } = await fleetFailingAt("append", "job.started");
  await expect(triggerJob(fleet, "a", {})).rejects.toMatchObject({ code: "COMMIT_OUTCOME_UNKNOWN" });
  await expect.poll(() => isAlive(wrappers[0].pid)).toBe(false);
  expect(box.exists("ran")).toBe(false);
  expect(box.events("job.started")).toEqual([]);
});

test("a start that landed without being acknowledged runs nothing, and ends as not started", async () => {
  const { box, fleet } = await fleetFailingAt("sync", "job.started");
  await expect(triggerJob(fleet, "a", {})).rejects.toMatchObject({ code: "COMMIT_OUTCOME_UNKNOWN" });
  expect(await box.event("job.ended")).toMatchObject({ status: "failed", reason: "not_started" });
  expect(box.exists("ran")).toBe(false);
});

test.each(["append", "sync"])("an end whose %s fails is reported, and recorded once", async (step) => {
  const { box, fleet, errors } = await fleetFailingAt(step, "job.ended");
  await triggerJob(fleet, "a", {});
  await fleet.watcher.drain();
  expect(errors).toMatchObject([{ code: "COMMIT_OUTCOME_UNKNOWN" }]);
  expect(box.events("job.ended")).toMatchObject([{ status: "completed" }]);
});
