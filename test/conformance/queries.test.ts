import { expect, test } from "vitest";
import { anIsoTime, opened, unopened } from "./support.js";

const time = expect.stringMatching(anIsoTime);

test("state, getConfig and getAgents, before and after initialize", async () => {
  const { box, manager } = unopened();
  expect(manager.state).toEqual({
    status: "uninitialized",
    initializedAt: null,
    startedAt: null,
    stoppedAt: null,
    agentCount: 0,
    lastError: null,
  });
  expect([manager.getConfig(), manager.getAgents(), await manager.getAgentInfo()]).toEqual([null, [], []]);
  expect(await manager.getFleetStatus()).toMatchObject({
    state: "uninitialized",
    uptimeSeconds: null,
    counts: { totalAgents: 0 },
  });
  await manager.initialize();
  expect(manager.state).toMatchObject({ status: "initialized", initializedAt: time, agentCount: 5 });
  expect(manager.getConfig()).toMatchObject({
    configPath: box.path("herdctl.yaml"),
    configDir: box.dir,
    agents: manager.getAgents(),
  });
  expect(box.exists(".herdctl")).toBe(true);
});

test("the state is starting and stopping on the way", async () => {
  const { box, manager } = await opened();
  const starting = manager.start();
  await Promise.resolve();
  expect(manager.state.status).toBe("starting");
  await starting;
  await manager.trigger("held");
  const stopping = manager.stop();
  await expect.poll(async () => (await manager.getFleetStatus()).scheduler.status).toBe("stopping");
  expect(manager.state.status).toBe("stopping");
  box.write("go");
  await stopping;
  expect(await manager.getFleetStatus()).toMatchObject({
    state: "stopped",
    stoppedAt: time,
    scheduler: { status: "stopped" },
  });
});

test("getFleetStatus", async () => {
  const { box, manager } = await opened({ checkInterval: 5000 });
  await manager.start();
  await box.event("job.ended");
  await manager.trigger("failing", undefined, { wait: true });
  await manager.trigger("held");
  expect(await manager.getFleetStatus()).toEqual({
    state: "running",
    uptimeSeconds: expect.any(Number),
    initializedAt: time,
    startedAt: time,
    stoppedAt: null,
    counts: {
      totalAgents: 5,
      idleAgents: 3,
      runningAgents: 1,
      errorAgents: 1,
      totalSchedules: 2,
      runningSchedules: 0,
      runningJobs: 1,
    },
    scheduler: {
      status: "running",
      pid: process.pid,
      checkCount: expect.any(Number),
      triggerCount: 1,
      lastCheckAt: time,
      checkIntervalMs: 5000,
    },
    lastError: null,
    concerns: [],
  });
});

test("getAgentInfo and getAgentInfoByName", async () => {
  const { box, manager } = await opened();
  const { jobId } = await manager.trigger("held");
  const failed = await manager.trigger("failing", undefined, { wait: true });
  expect(await manager.getAgentInfo()).toMatchObject([
    {
      name: "echo",
      qualifiedName: "echo",
      fleetPath: [],
      description: "Says it back",
      status: "idle",
      currentJobId: null,
      lastJobId: null,
      errorMessage: null,
      scheduleCount: 2,
      chat: undefined,
    },
    { status: "running", currentJobId: jobId, runningCount: 1, maxConcurrent: 1 },
    { status: "error", lastJobId: failed.jobId, errorMessage: expect.stringContaining("status 1") },
    {
      model: "some-model",
      working_directory: box.path("work"),
      chat: {
        discord: {
          configured: true,
          connectionStatus: "disconnected",
          lastError: expect.stringContaining("no discord connector"),
        },
      },
    },
    { name: "member", qualifiedName: "team.member", fleetPath: ["team"] },
  ]);
  expect(await manager.getAgentInfoByName("member")).toEqual(await manager.getAgentInfoByName("team.member"));
});

test("a local name that two agents have is not guessed at", async () => {
  const { box, manager } = await opened();
  box.write("team/herdctl.yaml", { agents: [{ name: "twin" }], fleets: [{ path: "sub.yaml", name: "sub" }] });
  box.write("team/sub.yaml", { agents: [{ name: "twin" }] });
  await manager.reload();
  await expect(manager.trigger("twin")).rejects.toThrow("team.twin, team.sub.twin");
  await expect(manager.removeAgent("twin")).rejects.toThrow("qualified name");
});

test("getSchedules, getSchedule, disableSchedule and enableSchedule", async () => {
  const { manager } = await opened();
  const common = { agentName: "echo", status: "idle", lastRunAt: null, lastError: null };
  expect(await manager.getSchedules()).toMatchObject([
    { ...common, name: "hourly", type: "interval", interval: "1h", nextRunAt: time },
    {
      ...common,
      name: "nightly",
      type: "cron",
      expression: "0 3 1 1 *",
      cron: "0 3 1 1 *",
      nextRunAt: expect.stringContaining("-01-01T03:00:00.000Z"),
    },
  ]);
  expect(await manager.disableSchedule("echo", "hourly")).toMatchObject({ status: "disabled", nextRunAt: null });
  expect((await manager.getSchedule("echo", "hourly")).status).toBe("disabled");
  expect((await manager.enableSchedule("echo", "hourly")).status).toBe("idle");
});

test("listJobs pages and filters, and a job that starts meanwhile shifts no page", async () => {
  const { manager } = await opened();
  const ids = [];
  for (const agent of ["echo", "failing", "echo", "member", "echo"])
    ids.unshift((await manager.trigger(agent, undefined, { wait: true })).jobId);
  const idsOf = ({ jobs }) => jobs.map(({ id }) => id);
  const first = await manager.listJobs({ limit: 3 });
  await manager.trigger("held");
  const second = await manager.listJobs({ limit: 3, cursor: first.nextCursor });
  expect([idsOf(first), idsOf(second), second.nextCursor]).toEqual([ids.slice(0, 3), ids.slice(3), null]);
  expect(idsOf(await manager.listJobs({ agent: "member", status: "completed" }))).toEqual([ids[1]]);
  await expect(manager.listJobs({ status: "done" })).rejects.toThrow("one of running");
});
