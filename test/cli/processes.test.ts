import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { HELD, isAlive, sandbox } from "../support/sandbox.js";

const hourly = { s: { interval: "1h" } };
const held = (settings = {}) => sandbox({ agents: [{ name: "a", command: HELD, ...settings }] });
const running = async (box) => {
  await expect.poll(() => box.lines("starts")).toHaveLength(1);
  return box.event("job.started");
};
const kill = async (child, signal = "SIGKILL") => {
  child.kill(signal);
  return child;
};

test("ten simultaneous triggers at max_concurrent: 1 start one job", async () => {
  const box = held();
  const results = await Promise.all(Array.from({ length: 10 }, () => box.cli("trigger a --detach --json")));
  const outcomes = results.map(({ exitCode, stdout }) => `${exitCode} ${JSON.parse(stdout).error?.code}`).sort();
  expect(outcomes).toEqual(["0 undefined", ...Array(9).fill("1 CONCURRENCY_LIMIT")]);
  box.write("go");
  expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
  expect(box.lines("starts")).toHaveLength(1);
  expect(readdirSync(box.path(".herdctl/jobs"))).toHaveLength(1);
});

describe("one supervisor", () => {
  test("a second start names the first and exits 1, and a dead one is replaced", async () => {
    const box = held();
    const { child } = await box.supervise();
    expect(await box.cli("start")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`pid ${child.pid}`) });
    await kill(child);
    expect((await box.json("status")).fleet).toMatchObject({
      state: "stopped",
      lastError: expect.stringContaining("died"),
    });
    const next = await box.supervise();
    expect((await box.json("status")).fleet).toMatchObject({ state: "running", scheduler: { pid: next.child.pid } });
  });

  test("of five simultaneous starts, one runs", async () => {
    const box = held({ schedules: hourly });
    const children = Array.from({ length: 5 }, () => box.cli("start"));
    await expect.poll(() => children.filter(({ nodeChildProcess }) => nodeChildProcess.exitCode === 1)).toHaveLength(4);
    await running(box);
    expect(box.events("supervisor.started")).toHaveLength(1);
  });

  test("stop from another terminal lets a job finish", async () => {
    const box = held({ schedules: hourly });
    const { child } = await box.supervise();
    await running(box);
    const stopping = box.cli("stop");
    await expect.poll(async () => (await box.json("status")).fleet.state).toBe("stopping");
    box.write("go");
    expect(await stopping).toMatchObject({ exitCode: 0, stdout: `Stopped the fleet (pid ${child.pid}).` });
    expect(await child).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("released") });
    expect(box.events("job.ended")).toMatchObject([{ status: "completed" }]);
  });

  test.each([
    ["a second Ctrl-C", (_box, child) => child.kill("SIGINT")],
    ["stop --timeout 0", (box) => box.cli("stop --timeout 0")],
  ])("%s cancels the jobs that a stopping fleet is waiting for", async (_, hurry) => {
    const box = held({ schedules: hourly });
    const { child } = await box.supervise();
    await running(box);
    child.kill("SIGINT");
    await box.event("supervisor.stop_requested");
    await hurry(box, child);
    expect((await child).exitCode).toBe(0);
    expect(box.events("job.ended")).toMatchObject([{ status: "cancelled" }]);
    expect(
      Date.parse(box.events("job.ended")[0].at) - Date.parse(box.events("supervisor.stop_requested")[0].at),
    ).toBeLessThan(30_000);
  });

  test("stop --force kills a frozen supervisor, and its job goes on under a watcher", async () => {
    const box = held({ schedules: hourly });
    const { child } = await box.supervise();
    const { jobId } = await running(box);
    child.kill("SIGSTOP");
    expect(await box.json("stop --force")).toMatchObject({ wasRunning: true, runningJobs: [jobId] });
    box.write("go");
    expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
  });
});

describe("after kill -9 of the supervisor", () => {
  async function crashed(settings = {}) {
    const box = held({ schedules: hourly, ...settings });
    const { child } = await box.supervise();
    const started = await running(box);
    await kill(child);
    return { box, ...started };
  }

  test("the job goes on, and the next supervisor records its real output and outcome", async () => {
    const { box, jobId } = await crashed({ command: ["sh", "-c", `${HELD[2]}; exit 7`] });
    expect((await box.json(`job ${jobId}`)).job.status).toBe("running");
    expect((await box.cli("trigger a --detach")).exitCode).toBe(1);
    const { child } = await box.supervise();
    box.write("go");
    expect(await box.event("job.ended")).toMatchObject({ jobId, status: "failed", reason: "error", exitCode: 7 });
    await expect.poll(() => child.seen).toContain("released");
    expect((await box.cli(`logs --job ${jobId}`)).stdout).toMatch(/waiting\n.*released\n/);
    expect(box.lines("starts")).toEqual([jobId]);
  });

  test("the next supervisor adopts the job itself", async () => {
    const { box, jobId } = await crashed();
    const { child } = await box.supervise();
    expect(await box.event("job.adopted")).toMatchObject({ jobId, watcher: { pid: child.pid } });
    box.write("go");
    expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
    expect(box.lines("starts")).toEqual([jobId]);
  });

  test("readers show the end of a job that nobody watched, without writing it", async () => {
    const { box, jobId, process: wrapper } = await crashed();
    const following = box.cli(`logs -f --job ${jobId}`);
    box.write("go");
    await expect.poll(() => isAlive(wrapper.pid)).toBe(false);
    expect((await following).stdout).toContain(`${jobId} completed`);
    expect((await box.json("jobs --status completed")).jobs).toMatchObject([{ id: jobId }]);
    expect((await box.json("status")).agents).toMatchObject([{ status: "idle", lastJobId: jobId }]);
    expect(box.events("job.ended")).toEqual([]);
    expect((await box.cli("trigger a")).exitCode).toBe(0);
    expect(box.events("job.ended")[0]).toMatchObject({ jobId, status: "completed" });
  });

  test("a job that vanished is failed as lost, and is not run again", async () => {
    const { box, jobId, process: wrapper } = await crashed();
    process.kill(-wrapper.pid, "SIGKILL");
    await box.supervise();
    expect(await box.event("job.ended")).toMatchObject({ jobId, status: "failed", reason: "lost" });
    await box.cli("stop");
    expect(box.lines("starts")).toEqual([jobId]);
  });

  test("a job whose wrapper alone was killed holds its slot until its program ends", async () => {
    const { box, jobId, process: wrapper } = await crashed();
    process.kill(wrapper.pid, "SIGKILL");
    await box.supervise();
    expect((await box.json("trigger a")).error.code).toBe("CONCURRENCY_LIMIT");
    box.write("go");
    expect(await box.event("job.ended")).toMatchObject({ jobId, reason: "success" });
  });
});

test("killed again and again at random moments, a fleet starts each job at most once and ends them all", async () => {
  const command = ["sh", "-c", 'echo "$HERDBOOK_JOB_ID" >> starts'];
  const box = sandbox({
    agents: ["a", "b", "c"].map((name) => ({ name, command, schedules: { s: { interval: "1ms" } } })),
  });
  for (let round = 0; round < 4; round++) {
    const before = box.lines("starts").length;
    const child = box.cli("start");
    await expect.poll(() => box.lines("starts").length, { interval: 3 }).toBeGreaterThan(before + 5);
    await kill(child);
  }
  await box.cli("stop");
  await expect.poll(() => box.events("job.ended").length).toBe(box.events("job.started").length);
  const ends = box.events("job.ended");
  expect(box.lines("starts").sort()).toEqual(
    ends
      .filter(({ reason }) => reason === "success")
      .map(({ jobId }) => jobId)
      .sort(),
  );
  expect(ends.filter(({ reason }) => reason !== "success" && reason !== "not_started")).toEqual([]);
});

describe("cancel from another process", () => {
  test("leaves no descendant: not in another session, double-forked, with a clean environment, or deaf to SIGTERM", async () => {
    const box = sandbox({ agents: [{ name: "a", command: [process.execPath, "tree.cjs"], schedules: hourly }] });
    box.write(
      "tree.cjs",
      `const { spawn } = require("node:child_process");
      const stay = "echo $$ >> pids; exec sleep 600";
      const start = (script, options) => spawn("/bin/sh", ["-c", script], { stdio: "ignore", ...options });
      start(stay);
      start(stay, { detached: true });
      start("trap '' TERM; " + stay, { detached: true, env: { PATH: process.env.PATH } });
      start("sh -c '" + stay + "' &", { detached: true });
      start("sh -c '" + stay + "' &", { env: { PATH: process.env.PATH } });`,
    );
    await box.supervise();
    await expect.poll(() => box.lines("pids")).toHaveLength(5);
    const { jobId } = await box.event("job.started");
    expect((await (await box.manager()).cancelJob(jobId, { timeout: 200 })).terminationType).toBe("forced");
    expect(box.lines("pids").map(Number).filter(isAlive)).toEqual([]);
    expect(box.events("job.ended")).toMatchObject([{ status: "cancelled" }]);
  });

  test.each(["SIGKILL", "SIGSTOP"])("works when the job's watcher has had %s", async (signal) => {
    const box = held();
    const child = box.cli("trigger a");
    const { jobId, process: wrapper } = await running(box);
    child.kill(signal);
    expect(await box.json(`cancel ${jobId} --force`)).toMatchObject({ success: true, terminationType: "forced" });
    expect(isAlive(wrapper.pid)).toBe(false);
  });

  test("makes the trigger that waits for the job exit 1", async () => {
    const box = held();
    const child = box.cli("trigger a");
    const { jobId } = await running(box);
    expect(await box.cli(`cancel ${jobId}`)).toMatchObject({ exitCode: 0, stdout: `Cancelled ${jobId}.` });
    expect((await child).exitCode).toBe(1);
  });
});

describe("trigger", () => {
  test("streams while the job runs, and Ctrl-C cancels it", async () => {
    const box = held();
    const child = box.cli("trigger a");
    await expect.poll(() => child.seen).toContain("waiting");
    expect(await kill(child, "SIGINT")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("cancelled") });
    expect(box.events("job.ended")).toMatchObject([{ status: "cancelled", termination: "graceful" }]);
  });

  test("--detach prints the id and returns, and a watcher enforces the timeout and then exits", async () => {
    const box = held({ timeout: "2s" });
    const { stdout, exitCode } = await box.cli("trigger a --detach");
    expect(exitCode).toBe(0);
    expect(await box.event("job.ended")).toMatchObject({ jobId: stdout, reason: "timeout" });
    const watchers = box.events("job.adopted").map(({ watcher }) => watcher.pid);
    await expect.poll(() => watchers.filter(isAlive)).toEqual([]);
  });

  test("a running supervisor enforces the timeout of a trigger that was suspended", async () => {
    const box = held({ timeout: "2s" });
    await box.supervise();
    const child = box.cli("trigger a");
    await running(box);
    child.kill("SIGSTOP");
    expect(await box.event("job.ended")).toMatchObject({ reason: "timeout" });
  });

  test("passes a command's bytes through a pipe as they are", async () => {
    const box = held({ command: ["printf", "a\\r\\n\\033[1m\\377\\000b"] });
    const { stdout } = await box.cli("trigger a", { encoding: "hex" });
    expect(stdout).toBe("610d0a1b5b316dff0062");
  });

  test("a running supervisor adopts the job of a trigger that was killed", async () => {
    const box = held();
    await box.supervise();
    const child = box.cli("trigger a");
    await running(box);
    await kill(child);
    box.write("go");
    expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
  });
});
