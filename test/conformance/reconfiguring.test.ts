import { describe, expect, test } from "vitest";
import { HELD, record } from "../support/sandbox.js";
import { anIsoTime, config, herdbook, opened } from "./support.js";

const outputOf = async (manager, ...trigger) => manager.getJobFinalOutput((await manager.trigger(...trigger)).jobId);

describe("reload", () => {
  test("gives exactly what changed, and emits it once", async () => {
    const { box, manager } = await opened();
    const events = record(manager, "config:reloaded");
    expect((await manager.reload()).changes).toEqual([]);

    const edited = config();
    edited.agents[0].description = "Changed";
    edited.agents[0].schedules = { hourly: { interval: "2h", prompt: "secret words" }, weekly: { cron: "@weekly" } };
    edited.agents[2] = { name: "fresh", command: ["true"], schedules: { s: { interval: "1d" } } };
    box.write("herdctl.yaml", edited);
    const payload = await manager.reload();
    expect(payload).toEqual({
      agentCount: 5,
      agentNames: ["echo", "held", "fresh", "talker", "team.member"],
      configPath: box.path("herdctl.yaml"),
      timestamp: expect.stringMatching(anIsoTime),
      changes: [
        { type: "modified", category: "agent", name: "echo", details: "description" },
        { type: "modified", category: "schedule", name: "echo/hourly", details: "interval: 1h → 2h, prompt" },
        { type: "added", category: "schedule", name: "echo/weekly" },
        { type: "removed", category: "schedule", name: "echo/nightly" },
        { type: "added", category: "agent", name: "fresh" },
        { type: "added", category: "schedule", name: "fresh/s" },
        { type: "removed", category: "agent", name: "failing" },
      ],
    });
    await manager.stop();
    expect(events.map(([, emitted]) => emitted.changes.length)).toEqual([0, 7]);
  });

  test("names a change of defaults, and each agent that inherits it", async () => {
    const { box, manager } = await opened();
    box.write("herdctl.yaml", { ...config(), defaults: { timeout: "2h" } });
    const { changes } = await manager.reload();
    expect(changes[0]).toEqual({ type: "modified", category: "defaults", name: "defaults", details: "timeout" });
    expect(changes.slice(1).map(({ details }) => details)).toEqual(Array(5).fill("timeout"));
  });

  test("keeps the old config after a bad file, and a running job keeps its own", async () => {
    const { box, manager } = await opened();
    await manager.start();
    const { jobId } = await manager.trigger("held");
    box.write("herdctl.yaml", "agents: [{name: held, max_turns: x}]");
    await expect(manager.reload()).rejects.toThrow("max_turns");
    expect(manager.state).toMatchObject({ status: "running", agentCount: 5 });

    box.write("herdctl.yaml", {
      agents: [{ name: "held", command: ["echo", "new"], timeout: "1h", schedules: { s: { interval: "1h" } } }],
    });
    await manager.reload();
    box.write("go");
    expect(await manager.getJobFinalOutput(jobId)).toBe("waiting\nreleased\n");
    await expect
      .poll(async () => (await manager.listJobs({ agent: "held" })).jobs[0])
      .toMatchObject({ schedule: "s", summary: "new" });
  });

  test("is announced in other processes' managers too", async () => {
    const { box, manager } = await opened();
    await manager.start();
    const other = box.newManager({}, herdbook.FleetManager);
    await other.initialize();
    const events = record(other, "config:reloaded");
    await manager.removeAgent("failing");
    await expect
      .poll(() => events)
      .toMatchObject([["config:reloaded", { agentCount: 4, changes: [{ type: "removed", name: "failing" }] }]]);
  });
});

describe("addAgent", () => {
  test("takes a prompt and a list of schedules, and gives the agent's info", async () => {
    const { manager } = await opened();
    const events = record(manager, "config:reloaded");
    const info = await manager.addAgent({
      name: "new",
      prompt: "Be useful",
      model: "m",
      working_directory: "/some/project",
      schedules: [{ name: "hourly", interval: "1h", prompt: "Look" }],
    });
    expect(info).toMatchObject({
      qualifiedName: "new",
      fleetPath: [],
      status: "idle",
      model: "m",
      working_directory: "/some/project",
      schedules: [{ name: "hourly", type: "interval" }],
    });
    expect(events).toMatchObject([
      [
        "config:reloaded",
        {
          agentCount: 6,
          changes: [
            { type: "added", name: "new" },
            { type: "added", name: "new/hourly" },
          ],
        },
      ],
    ]);
  });

  test("has replace, mergeDefaults and baseDir, and keeps its text as text", async () => {
    const { box, manager } = await opened();
    await manager.addAgent({ name: "echo", command: ["cat"], prompt: "const s = `${unset}`" }, { replace: true });
    await manager.addAgent({ name: "alone", command: ["pwd"], working_directory: "team" }, { mergeDefaults: false });
    await manager.addAgent({ name: "based", command: ["pwd"], working_directory: "." }, { baseDir: box.path("home") });
    expect(await outputOf(manager, "echo")).toBe("const s = `${unset}`");
    expect([await outputOf(manager, "alone"), await outputOf(manager, "based")]).toEqual([
      `${box.path("team")}\n`,
      `${box.path("home")}\n`,
    ]);
    expect(
      manager
        .getAgents()
        .slice(-2)
        .map(({ timeout }) => timeout),
    ).toEqual([undefined, "1h"]);
  });

  test("is scheduled at once, outlasts a reload with the new defaults, and is untouched by edits to the object given", async () => {
    const { box, manager } = await opened();
    await manager.start();
    const events = record(manager, "agent:started", "agent:stopped");
    const definition = { name: "new", command: ["true"], schedules: [{ name: "s", interval: "1h" }] };
    await Promise.all([manager.addAgent(definition), manager.addAgent({ name: "second" })]);
    definition.command.push("edited");
    await expect.poll(async () => (await manager.getSchedule("new", "s")).lastRunAt).toMatch(anIsoTime);
    box.write("herdctl.yaml", { ...config(), defaults: { timeout: "2h" } });
    await manager.reload();
    expect(manager.getAgents().slice(-2)).toMatchObject([
      { name: "new", command: ["true"], timeout: "2h" },
      { name: "second" },
    ]);
    await manager.removeAgent("second");
    expect(events).toMatchObject([
      ["agent:started", { agent: { name: "new" } }],
      ["agent:started", {}],
      ["agent:stopped", { agentName: "second", reason: "removed" }],
    ]);
  });

  test("added again after a restart, its disabled schedule is still disabled", async () => {
    const { box, manager } = await opened();
    const definition = { name: "new", command: ["true"], schedules: [{ name: "s", interval: "1h" }] };
    await manager.addAgent(definition);
    await manager.disableSchedule("new", "s");
    const restarted = box.newManager({}, herdbook.FleetManager);
    await restarted.initialize();
    await restarted.start();
    expect((await restarted.addAgent(definition)).schedules).toMatchObject([{ status: "disabled" }]);
  });
});

test("removeAgent takes either name, stops its schedules and leaves its job running", async () => {
  const { box, manager } = await opened();
  await manager.addAgent({
    name: "busy",
    command: HELD,
    working_directory: ".",
    schedules: { s: { interval: "10ms" } },
  });
  await manager.start();
  await expect.poll(() => box.lines("starts")).toHaveLength(1);
  expect([
    await manager.removeAgent("busy"),
    await manager.removeAgent("member"),
    await manager.removeAgent("team.member"),
  ]).toEqual([true, true, false]);
  box.write("go");
  expect(await manager.getJobFinalOutput(box.lines("starts")[0])).toContain("released");
  const { checkCount } = (await manager.getFleetStatus()).scheduler;
  await expect.poll(async () => (await manager.getFleetStatus()).scheduler.checkCount).toBeGreaterThan(checkCount);
  expect(box.lines("starts")).toHaveLength(1);
});
