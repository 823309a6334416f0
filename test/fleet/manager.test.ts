import { appendFileSync, rmSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { FleetManagerShutdownError, InvalidStateError, SupervisorRunningError } from "../../src/index.js";
import { collect, HELD, isAlive, record, sandbox } from "../support/sandbox.js";

const often = { s: { interval: "50ms" } };
const hourly = { s: { interval: "1h" } };
const endsOf = (box, agent) => box.events("job.ended").filter((event) => event.agent === agent);

describe("the lifecycle", () => {
  test("goes round more than once, with its events in order", async () => {
    const manager = sandbox({ agents: [{ name: "a", command: ["true"] }] }).newManager();
    const events = record(manager, "initialized", "started", "stopped", "agent:started", "agent:stopped");
    await expect(manager.start()).rejects.toBeInstanceOf(InvalidStateError);
    await manager.initialize();
    await expect(manager.initialize()).rejects.toBeInstanceOf(InvalidStateError);
    await manager.start();
    await expect(manager.start()).rejects.toBeInstanceOf(InvalidStateError);
    expect(await manager.getFleetStatus()).toMatchObject({
      state: "running",
      scheduler: { status: "running", pid: process.pid },
    });
    await Promise.all([manager.stop(), manager.stop()]);
    expect(manager.state).toMatchObject({ status: "stopped", agentCount: 1, stoppedAt: expect.any(String) });
    await manager.start();
    expect(events.map(([name]) => name)).toEqual([
      "initialized",
      "started",
      "agent:started",
      "agent:stopped",
      "stopped",
      "started",
      "agent:started",
    ]);
  });

  test("a second manager cannot start until the first has stopped", async () => {
    const box = sandbox({ agents: [] });
    const [first, second] = [await box.manager(), await box.manager()];
    await first.start();
    await expect(second.start()).rejects.toBeInstanceOf(SupervisorRunningError);
    await second.stop();
    expect((await first.getFleetStatus()).scheduler.status).toBe("running");
    await first.stop();
    await second.start();
  });

  test("stop waits for manual jobs too, and after timing out can be called again to cancel", async () => {
    const box = sandbox({ agents: [{ name: "a", command: HELD }] });
    const manager = await box.manager();
    await manager.start();
    const log = collect(manager.streamLogs());
    const triggered = manager.trigger("a");
    await expect(manager.stop({ timeout: 50 })).rejects.toBeInstanceOf(FleetManagerShutdownError);
    expect((await log).at(-1).message).toContain("stopped");
    const { jobId } = await triggered;
    expect((await manager.getJob(jobId)).status).toBe("running");
    await manager.stop({ timeout: 0, cancelOnTimeout: true });
    expect((await manager.getJob(jobId)).status).toBe("cancelled");
    expect(manager.state.status).toBe("stopped");
  });

  test("stop without waiting leaves its jobs to a detached watcher, which records their end", async () => {
    const box = sandbox({ agents: [{ name: "a", command: HELD }] });
    const manager = await box.manager();
    await manager.trigger("a");
    await manager.stop({ waitForJobs: false });
    expect((await box.event("job.adopted")).watcher.pid).not.toBe(process.pid);
    box.write("go");
    expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
  });

  test.each([
    ["damaged", (path) => appendFileSync(path, "garbage\n")],
    ["removed", (path) => rmSync(path)],
  ])("a ledger that is %s stops the scheduler with an error", async (_, spoil) => {
    const box = sandbox({
      agents: [{ name: "a", command: ["true"], schedules: { s: { interval: "1h", enabled: false } } }],
    });
    const manager = await box.manager();
    const errors = record(manager, "error");
    await manager.start();
    spoil(box.path(".herdctl/ledger.jsonl"));
    await expect.poll(() => manager.state.status).toBe("error");
    expect(errors[0][1].message).toContain("ledger.jsonl");
    expect(box.exists(".herdctl/jobs")).toBe(false);
  });
});

describe("schedules", () => {
  test("a firing emits its events in order, to listeners added just after start", async () => {
    const manager = await sandbox({ agents: [{ name: "a", command: ["echo", "hi"], schedules: hourly }] }).manager();
    await manager.start();
    const events = record(manager, "schedule:triggered", "job:created", "job:output", "job:completed");
    await expect.poll(() => events).toHaveLength(4);
    expect(events).toMatchObject([
      ["schedule:triggered", { agentName: "a", scheduleName: "s", schedule: { type: "interval", interval: "1h" } }],
      ["job:created", { agentName: "a", scheduleName: "s", job: { status: "running", trigger_type: "schedule" } }],
      ["job:output", { output: "hi\n", outputType: "stdout" }],
      ["job:completed", { exitReason: "success", job: { status: "completed" } }],
    ]);
    const { lastRunAt, nextRunAt } = await manager.getSchedule("a", "s");
    expect(Date.parse(nextRunAt) - Date.parse(lastRunAt)).toBe(3_600_000);
    expect((await manager.getFleetStatus()).scheduler).toMatchObject({
      triggerCount: 1,
      lastCheckAt: expect.any(String),
    });
  });

  test("neither a long job nor a failing schedule delays another", async () => {
    const box = sandbox({
      agents: [
        { name: "long", command: HELD, schedules: often },
        { name: "broken", command: ["true"], working_directory: "gone", schedules: often },
        { name: "quick", command: ["true"], schedules: often },
      ],
    });
    const manager = await box.manager();
    const skips = record(manager, "schedule:skipped");
    await manager.start();
    await expect.poll(() => endsOf(box, "quick").length).toBeGreaterThan(5);
    expect(box.lines("starts")).toHaveLength(1);
    expect(skips.filter(([, { agentName }]) => agentName === "long")).toMatchObject([
      ["schedule:skipped", { reason: "already_running" }],
    ]);
    expect(await manager.getSchedule("broken", "s")).toMatchObject({ lastError: expect.stringContaining("gone") });
    expect((await manager.getFleetStatus()).counts).toMatchObject({
      totalAgents: 3,
      errorAgents: 1,
      totalSchedules: 3,
    });
  });

  test("a disable from another manager outlasts the running job and a restart", async () => {
    const box = sandbox({
      agents: [
        { name: "a", command: HELD, schedules: often },
        { name: "clock", command: ["true"], schedules: often },
      ],
    });
    const first = await box.manager();
    await first.start();
    await expect.poll(() => box.lines("starts")).toHaveLength(1);
    expect((await (await box.manager()).disableSchedule("a", "s")).status).toBe("disabled");
    box.write("go");
    await first.stop();

    const second = await box.manager();
    await second.start();
    const ticks = endsOf(box, "clock").length;
    await expect.poll(() => endsOf(box, "clock").length).toBeGreaterThan(ticks + 3);
    expect(box.lines("starts")).toHaveLength(1);
    await second.enableSchedule("a", "s");
    await expect.poll(() => box.lines("starts").length).toBeGreaterThan(1);
  });

  test("an idle fleet appends nothing", async () => {
    const box = sandbox({ agents: [{ name: "a", command: ["true"], schedules: hourly }] });
    const manager = await box.manager({ checkInterval: 5 });
    await manager.start();
    await box.event("job.ended");
    const before = box.read(".herdctl/ledger.jsonl");
    await expect.poll(async () => (await manager.getFleetStatus()).scheduler.checkCount).toBeGreaterThan(30);
    expect(box.read(".herdctl/ledger.jsonl")).toBe(before);
  });
});

describe("listeners", () => {
  test.each([[true], [false]])(
    "added right after a trigger get its output and end (others before: %s)",
    async (hasOthers) => {
      const manager = await sandbox({ agents: [{ name: "a", command: ["echo", "hi"] }] }).manager();
      const earlier = hasOthers ? record(manager, "job:created", "job:output") : [];
      await manager.trigger("a");
      expect(earlier).toHaveLength(hasOthers ? 1 : 0);
      const events = record(manager, "job:output", "job:completed");
      await expect.poll(() => events.map(([name]) => name)).toEqual(["job:output", "job:completed"]);
    },
  );

  test("added right after a trigger hear of a job that ends before the trigger has resolved", async () => {
    const box = sandbox({ agents: [{ name: "a", command: ["echo", "hi"] }] });
    const { spawnGated } = systemHost;
    // Opening the gate holds this process until the wrapper is gone, as a busy machine can.
    vi.spyOn(systemHost, "spawnGated").mockImplementationOnce(async (request) => {
      const gate = await spawnGated(request);
      const open = () => {
        gate.open();
        for (const deadline = Date.now() + 10_000; isAlive(gate.pid) && Date.now() < deadline;);
      };
      return { ...gate, open };
    });
    const manager = await box.manager();
    await manager.trigger("a");
    const events = record(manager, "job:output", "job:completed");
    await expect.poll(() => events).toHaveLength(2);
  });

  test("that throw or reject harm neither the job nor each other", async () => {
    const box = sandbox({ agents: [{ name: "a", command: ["echo", "hi"] }] });
    const manager = await box.manager();
    manager.on("job:created", () => JSON.parse("thrown"));
    manager.on("job:output", async () => JSON.parse("rejected"));
    const events = record(manager, "job:created", "job:output", "job:completed");
    expect((await manager.trigger("a", undefined, { wait: true })).success).toBe(true);
    expect(events).toHaveLength(3);
    expect(box.logged).toEqual([
      expect.stringContaining('"job:created" failed'),
      expect.stringContaining('"job:output" failed'),
    ]);
  });

  test("hear of jobs that other processes run", async () => {
    const box = sandbox({ agents: [{ name: "a", command: ["echo", "hi"] }] });
    const events = record(await box.manager(), "job:created", "job:output", "job:completed");
    await box.cli("trigger a");
    await expect.poll(() => events.map(([name]) => name)).toEqual(["job:created", "job:output", "job:completed"]);
  });
});
