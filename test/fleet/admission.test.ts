import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { HELD, sandbox } from "../support/sandbox.js";

const itemsSource = (count) => ({
  command: ["sh", "-c", `for id in $(seq ${count}); do echo "{\\"id\\":$id}"; done`],
});
const startedItems = (box) => box.events("job.started").map(({ workItems }) => workItems[0].id);

describe("a work source", () => {
  const agent = {
    name: "a",
    command: HELD,
    instances: { max_concurrent: 3 },
    work_source: itemsSource(5),
    schedules: { s: { interval: "1h" } },
  };

  test("fills every free slot at one occurrence, and takes no more until the next", async () => {
    const box = sandbox({ agents: [agent] });
    await box.supervise();
    await expect.poll(() => box.lines("starts")).toHaveLength(3);
    const { jobId } = box.events("job.started")[2];
    expect((await box.cli(`why ${jobId}`)).stdout).toContain("there was a free slot for another work item");
    box.write("go");
    await box.event("job.ended", 2);
    await box.cli("stop");
    expect([startedItems(box), box.events("schedule.fired").length]).toEqual([["1", "2", "3"], 1]);
  });

  test("fills a slot at the next occurrence while its other jobs still run", async () => {
    const command = ["sh", "-c", `grep -q '"1"' || exit 0; ${HELD[2]}`];
    const box = sandbox({ agents: [{ ...agent, command, schedules: { s: { interval: "1s" } } }] });
    await box.supervise();
    await box.event("job.ended", 3);
    expect([startedItems(box), box.lines("starts").length]).toEqual([["1", "2", "3", "4", "5"], 1]);
  });

  test("runs one job at a time in a repository, where they would meet", async () => {
    const box = sandbox({ agents: [{ ...agent, working_directory: "repo", schedules: { s: { interval: "1s" } } }] });
    execFileSync("git", ["init", "-q", "repo"], { cwd: box.dir, env: box.env });
    await box.supervise();
    await expect.poll(() => box.events("schedule.skipped")).toMatchObject([{ reason: "workspace_occupied" }]);
    expect(startedItems(box)).toEqual(["1"]);
  });
});

describe("a reload during a slow listing", () => {
  const slowSource = { command: ["sh", "-c", `touch asked; until [ -e go ]; do sleep 0.02; done; echo '{"id":1}'`] };
  const configOf = (word, more) => ({
    agents: [{ name: "a", command: ["sh", "-c", `echo ${word} >> ran`], work_source: slowSource, ...more }],
  });

  test.each([
    ["the scheduler", { schedules: { s: { interval: "1h" } } }],
    ["a trigger in another process", {}],
  ])("holds for the job that %s then starts", async (_, more) => {
    const box = sandbox(configOf("old", more));
    await box.supervise();
    if (!more.schedules) void box.cli("trigger a");
    await expect.poll(() => box.exists("asked")).toBe(true);
    box.write("herdctl.yaml", configOf("new", more));
    expect((await box.cli("reload")).exitCode).toBe(0);
    box.write("go");
    await box.event("job.ended");
    expect(box.lines("ran")).toEqual(["new"]);
  });

  test("holds for a trigger's job even if the supervisor has stopped by then", async () => {
    const box = sandbox(configOf("old"));
    await box.supervise();
    void box.cli("trigger a");
    await expect.poll(() => box.exists("asked")).toBe(true);
    box.write("herdctl.yaml", configOf("new"));
    for (const command of ["reload", "stop"]) expect((await box.cli(command)).exitCode).toBe(0);
    box.write("go");
    await box.event("job.ended");
    expect(box.lines("ran")).toEqual(["new"]);
  });

  test("keeps an item of a source that it replaced from starting", async () => {
    const schedules = { s: { interval: "1h" } };
    const box = sandbox(configOf("old", { schedules }));
    await box.supervise();
    await expect.poll(() => box.exists("asked")).toBe(true);
    box.write("herdctl.yaml", configOf("new", { schedules, work_source: { command: ["echo", '{"id":2}'] } }));
    await box.cli("reload");
    box.write("go");
    await box.event("job.ended");
    expect(startedItems(box)).toEqual(["2"]);
  });
});

test("a program beside the supervisor is held to the supervisor's limit, whatever its own config says", async () => {
  const configOf = (max_concurrent) => ({ agents: [{ name: "a", command: HELD, instances: { max_concurrent } }] });
  const box = sandbox(configOf(1));
  await box.supervise();
  box.write("herdctl.yaml", configOf(3));
  const manager = await box.manager();
  await manager.trigger("a");
  await expect(manager.trigger("a")).rejects.toMatchObject({ currentJobs: 1, limit: 1 });
});

describe("stop, with a job that another process started", () => {
  async function fleetWithJob() {
    const box = sandbox({ agents: [{ name: "a", command: HELD }] });
    await box.supervise();
    await (await box.manager()).trigger("a");
    return box;
  }

  test("waits for it", async () => {
    const box = await fleetWithJob();
    const stop = box.cli("stop");
    await box.event("supervisor.stop_requested");
    // A supervisor that was not waiting would be gone by the time that this command answers.
    expect((await box.cli("status")).stdout).toMatch(/stopping/i);
    box.write("go");
    expect((await stop).exitCode).toBe(0);
    const [[end], [stopped]] = [box.events("job.ended"), box.events("supervisor.stopped")];
    expect([end.status, end.seq < stopped.seq]).toEqual(["completed", true]);
  });

  test("cancels it when the time is up", async () => {
    const box = await fleetWithJob();
    await box.cli("stop --timeout 0");
    expect(box.events("job.ended")).toMatchObject([{ status: "cancelled" }]);
  });
});
