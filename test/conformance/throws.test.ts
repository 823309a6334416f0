import { expect, test } from "vitest";
import { collect } from "../support/sandbox.js";
import { herdbook, opened, thrownBy, unopened } from "./support.js";

async function expectThrown(call, className, code) {
  const error = await thrownBy(call);
  expect(error).toBeInstanceOf(herdbook[className]);
  expect(error).toBeInstanceOf(herdbook.FleetManagerError);
  expect(error.code).toBe(herdbook.FleetManagerErrorCode[code]);
  expect(error.code).toBe(code);
  return error;
}

const AGENT_METHODS = [
  "getAgentSessions",
  "getAgentSessionMessages",
  "getAgentSessionUsage",
  "deleteSession",
  "setSessionName",
  "invalidateSessions",
  "listAgentCommands",
  "trigger",
];

test.each(["start", "reload", "addAgent", "removeAgent", "cancelJob", "forkJob", ...AGENT_METHODS])(
  "%s before initialize",
  async (method) => {
    const { manager } = unopened();
    const error = await expectThrown(() => manager[method]("echo"), "InvalidStateError", "INVALID_STATE");
    expect(error).toBeInstanceOf(herdbook.FleetManagerStateError);
    expect(error).toMatchObject({
      operation: method,
      currentState: "uninitialized",
      expectedState: expect.arrayContaining(["initialized"]),
    });
  },
);

test.each([
  "getAgentInfoByName",
  "getSchedule",
  "enableSchedule",
  "disableSchedule",
  "streamAgentLogs",
  ...AGENT_METHODS,
])("%s of an unknown agent", async (method) => {
  const { manager } = await opened();
  const call = () => (method === "streamAgentLogs" ? collect(manager[method]("nobody")) : manager[method]("nobody"));
  const error = await expectThrown(call, "AgentNotFoundError", "AGENT_NOT_FOUND");
  expect(error).toMatchObject({
    agentName: "nobody",
    availableAgents: ["echo", "held", "failing", "talker", "team.member"],
  });
});

test.each(["getSchedule", "enableSchedule", "disableSchedule", "trigger"])(
  "%s of an unknown schedule",
  async (method) => {
    const { manager } = await opened();
    const error = await expectThrown(
      () => manager[method]("echo", "constructor"),
      "ScheduleNotFoundError",
      "SCHEDULE_NOT_FOUND",
    );
    expect(error).toMatchObject({
      agentName: "echo",
      scheduleName: "constructor",
      availableSchedules: ["hourly", "nightly"],
    });
  },
);

test.each(["cancelJob", "forkJob", "getJobFinalOutput", "streamJobOutput"])("%s of an unknown job", async (method) => {
  const { manager } = await opened();
  const call = () => (method === "streamJobOutput" ? collect(manager[method]("job-x")) : manager[method]("job-x"));
  expect(await expectThrown(call, "JobNotFoundError", "JOB_NOT_FOUND")).toMatchObject({ jobId: "job-x" });
});

test("initialize when initialized or running", async () => {
  const { manager } = await opened();
  await expectThrown(() => manager.initialize(), "FleetManagerStateError", "INVALID_STATE");
  await manager.start();
  await expectThrown(() => manager.initialize(), "FleetManagerStateError", "INVALID_STATE");
});

test("initialize with a config that is missing or invalid, and again once it is mended", async () => {
  await expectThrown(
    () => unopened({ configPath: "/no/such/herdctl.yaml" }).manager.initialize(),
    "FleetManagerConfigError",
    "CONFIGURATION_ERROR",
  );
  const { box, manager } = unopened();
  box.write("herdctl.yaml", "agents: 5");
  const error = await expectThrown(() => manager.initialize(), "ConfigurationError", "CONFIGURATION_ERROR");
  expect(manager.state).toMatchObject({ status: "error", lastError: error.message });
  box.write("herdctl.yaml", "agents: [{name: a}]");
  await manager.initialize();
  expect(manager.state).toMatchObject({ status: "initialized", lastError: null });
});

test("initialize with a state directory that cannot be created", async () => {
  await expectThrown(
    () => unopened({ stateDir: "/dev/null/state" }).manager.initialize(),
    "FleetManagerStateDirError",
    "STATE_DIR_ERROR",
  );
});

test("stop that times out", async () => {
  const { manager } = await opened();
  await manager.trigger("held");
  expect(
    await expectThrown(() => manager.stop({ timeout: 1 }), "FleetManagerShutdownError", "SHUTDOWN_ERROR"),
  ).toMatchObject({ timedOut: true });
});

test("reload of an invalid config", async () => {
  const { box, manager } = await opened();
  box.write("herdctl.yaml", "agents: [");
  await expectThrown(() => manager.reload(), "FleetManagerConfigError", "CONFIGURATION_ERROR");
});

test.each([[{ name: "echo" }], [{ name: "has space" }], [{ name: "x", max_turns: -1 }], [null]])(
  "addAgent of %j",
  async (agent) => {
    const { manager } = await opened();
    await expectThrown(() => manager.addAgent(agent), "ConfigurationError", "CONFIGURATION_ERROR");
    expect(manager.state.agentCount).toBe(5);
  },
);

test.each(["deleteSession", "getAgentSessionMessages", "getAgentSessionUsage", "setSessionName"])(
  "%s of an id with other characters",
  async (method) => {
    const { manager } = await opened();
    for (const id of ["../../secret", "a/b", "a.b", "", "a\n", undefined]) {
      await expectThrown(() => manager[method]("talker", id, "name"), "InvalidArgumentError", "INVALID_ARGUMENT");
    }
  },
);

test("listAgentCommands of an agent in Docker", async () => {
  const { manager } = await opened();
  await manager.addAgent({ name: "boxed", docker: { enabled: true } });
  await expectThrown(
    () => manager.listAgentCommands("boxed"),
    "StreamingSessionUnsupportedError",
    "STREAMING_SESSION_UNSUPPORTED",
  );
});

test("trigger at capacity", async () => {
  const { manager } = await opened();
  await manager.trigger("held");
  const error = await expectThrown(() => manager.trigger("held"), "ConcurrencyLimitError", "CONCURRENCY_LIMIT");
  expect([error.agentName, error.currentJobs, error.limit, error.isAtLimit()]).toEqual(["held", 1, 1, true]);
});

test("forkJob of a job whose agent is gone", async () => {
  const { manager } = await opened();
  const { jobId } = await manager.trigger("echo", undefined, { wait: true });
  await manager.removeAgent("echo");
  expect(await expectThrown(() => manager.forkJob(jobId), "JobForkError", "JOB_FORK_ERROR")).toMatchObject({
    originalJobId: jobId,
    reason: "agent_not_found",
  });
});

test("every documented code is there, and each type guard knows its own class and no other", () => {
  const codes = [
    "FLEET_MANAGER_ERROR",
    "CONFIGURATION_ERROR",
    "CONFIG_LOAD_ERROR",
    "AGENT_NOT_FOUND",
    "JOB_NOT_FOUND",
    "SCHEDULE_NOT_FOUND",
    "INVALID_STATE",
    "STATE_DIR_ERROR",
    "CONCURRENCY_LIMIT",
    "SHUTDOWN_ERROR",
    "JOB_CANCEL_ERROR",
    "JOB_FORK_ERROR",
  ];
  expect(herdbook.FleetManagerErrorCode).toMatchObject(Object.fromEntries(codes.map((code) => [code, code])));
  const guarded = [
    "ConfigurationError",
    "AgentNotFoundError",
    "JobNotFoundError",
    "ScheduleNotFoundError",
    "InvalidStateError",
    "ConcurrencyLimitError",
    "JobCancelError",
    "JobForkError",
  ];
  for (const name of guarded) {
    const error = new herdbook[name]("a", "b");
    expect(error.name).toBe(name);
    expect(guarded.filter((other) => herdbook[`is${other}`](error))).toEqual([name]);
    expect(herdbook.isFleetManagerError(error)).toBe(true);
  }
  expect([new Error("x"), null, { code: "JOB_NOT_FOUND" }].some(herdbook.isFleetManagerError)).toBe(false);
});
