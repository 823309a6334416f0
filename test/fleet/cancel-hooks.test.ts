import { expect, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { cancelHooks } from "../../src/jobs/cancel-hooks.js";
import { Watcher } from "../../src/jobs/watcher.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { HELD, isAlive, sandbox } from "../support/sandbox.js";
import { mockService } from "../support/services.js";

const shell = (name, command, more = {}) => ({ type: "shell", name, command, timeout: 600_000, ...more });
const WAITS = "echo $$ > hook.pid; until [ -e go ]; do sleep 0.02; done; touch finished";
const fleetOf = (after_run, more = {}) =>
  sandbox({ agents: [{ name: "a", command: ["true"], hooks: { after_run }, ...more }] });
const hookEnds = (box) => box.events("hook.ended").map(({ status }) => status);

async function inHook(box, args = "trigger a --detach") {
  void box.cli(args);
  await expect.poll(() => box.lines("hook.pid")).toHaveLength(1);
  return { jobId: box.events("job.started")[0].jobId, pid: Number(box.read("hook.pid")) };
}

test("cancel stops the running shell hook and the later ones, and the notification still goes out", async () => {
  const service = await mockService();
  const box = fleetOf([shell("first", WAITS), shell("second", "touch second"), { type: "webhook", url: service.url }]);
  const { jobId, pid } = await inHook(box);
  const { stdout } = await box.cli(`cancel ${jobId}`);
  expect(stdout).toBe(`${jobId} had ended: completed. Cancelled its shell hooks: first (shell), second (shell).`);
  expect(isAlive(pid)).toBe(false);
  await expect.poll(() => hookEnds(box)).toEqual(["cancelled", "cancelled", "succeeded"]);
  expect([box.exists("finished"), box.exists("second"), service.requests.length]).toEqual([false, false, 1]);
  expect((await box.cli(`cancel ${jobId}`)).stdout).toContain("had already ended");
});

test("on a disk with no room even to defer it, a cancel stops the running hook and says that the next is not cancelled", async () => {
  const box = fleetOf([shell("first", WAITS), shell("second", "until [ -e go ]; do sleep 0.02; done")]);
  const { jobId, pid } = await inHook(box);
  const refuse = () => {
    throw Object.assign(new Error("no space left on device"), { code: "ENOSPC", syscall: "open" });
  };
  const disk = { ...systemHost.disk, withLock: refuse, writeFile: refuse };
  const store = new FleetStore(
    { ...systemHost, disk, spawnWatcher: async () => ({ release() {} }) },
    box.stateDir,
    "test",
  );
  const cancelled = cancelHooks(store, new Watcher(store, () => {}), { jobId, graceMs: 0 }, false);
  await expect(cancelled).rejects.toThrow("are not cancelled");
  expect(isAlive(pid)).toBe(false);
});

test("a notification that depends on a cancelled hook is not sent", async () => {
  const service = await mockService();
  const box = fleetOf([shell("push", WAITS, { continue_on_error: false }), { type: "webhook", url: service.url }]);
  const { jobId } = await inHook(box);
  await box.cli(`cancel ${jobId}`);
  await expect.poll(() => hookEnds(box)).toEqual(["cancelled", "skipped"]);
  expect(service.requests).toEqual([]);
});

test("the library kills a hook that ignores SIGTERM, though its watcher is suspended", async () => {
  const box = fleetOf([shell("stubborn", `trap '' TERM; ${WAITS}`)]);
  const { jobId, pid } = await inHook(box, "trigger a");
  process.kill(box.events("job.started")[0].watcher.pid, "SIGSTOP");
  const result = await (await box.manager()).cancelJob(jobId, { timeout: 100 });
  expect(result).toMatchObject({ terminationType: "forced", cancelledHooks: ["stubborn (shell)"] });
  expect([isAlive(pid), hookEnds(box)]).toEqual([false, ["cancelled"]]);
});

test("the cancel that ends a job spares the hooks that follow from it", async () => {
  const box = fleetOf([shell("tidy", "touch tidied")], { command: HELD });
  const { stdout: jobId } = await box.cli("trigger a --detach");
  expect((await box.cli(`cancel ${jobId} --yes`)).stdout).toBe(`Cancelled ${jobId}.`);
  await expect.poll(() => hookEnds(box)).toEqual(["succeeded"]);
  expect(box.exists("tidied")).toBe(true);
});

test("stopping the fleet leaves a running hook to finish", async () => {
  const box = fleetOf([shell("slow", WAITS)], { schedules: { s: { interval: "1h" } } });
  await inHook(box, "start");
  expect((await box.cli("stop --timeout 0")).exitCode).toBe(0);
  box.write("go");
  await expect.poll(() => hookEnds(box)).toEqual(["succeeded"]);
});
