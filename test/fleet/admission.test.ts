import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { HELD, HERDBOOK, sandbox } from "../support/sandbox.js";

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
  expect(await manager.getAgentInfo()).toMatchObject([{ runningCount: 1, maxConcurrent: 1 }]);
});

describe("the retry of an agent that the supervisor does not have", () => {
  const other = { name: "other", command: ["true"], schedules: { s: { interval: "1s" } } };
  const failing = {
    name: "a",
    command: ["sh", "-c", "exit 75"],
    retry: { max_attempts: 2, delay: "1ms", exit_codes: [75] },
  };

  test("waits for the reload that adds it", async () => {
    const box = sandbox({ agents: [other] });
    await box.supervise();
    box.write("herdctl.yaml", { agents: [other, failing] });
    await box.cli("trigger a --detach");
    await box.event("retry.planned");
    // Each check looks at the queue before the schedules.
    await box.event("schedule.fired", box.events("schedule.fired").length + 1);
    expect([box.events("retry.dropped"), box.events("retry.started")]).toEqual([[], []]);
    await box.cli("reload");
    await box.event("retry.started");
  });

  test("is dropped if a reload removed it", async () => {
    const box = sandbox({ agents: [other, { ...failing, command: ["sh", "-c", `${HELD[2]}; exit 75`] }] });
    await box.supervise();
    await box.cli("trigger a --detach");
    box.write("herdctl.yaml", { agents: [other] });
    await box.cli("reload");
    box.write("go");
    expect((await box.event("retry.dropped")).detail).toBe("its agent is no longer in the fleet");
  });
});

test("a hook passes an exclusive workspace on, while an earlier job's hook waits for it", async () => {
  const triggers = (agent) => ({
    type: "shell",
    command: `'${process.execPath}' '${HERDBOOK}' trigger ${agent} --detach`,
  });
  const box = sandbox({
    defaults: { workspace_claim: "exclusive" },
    agents: [
      { name: "a", command: ["true"], hooks: { after_run: [triggers("b"), { type: "shell", command: "true" }] } },
      { name: "b", command: HELD, hooks: { after_run: [triggers("c")] } },
      { name: "c", command: ["touch", "ran"] },
    ],
  });
  await box.cli("trigger a --detach");
  await expect.poll(() => box.events("hook.ended").map(({ status }) => status)).toContain("interrupted");
  // Suspended, the first job's watcher cannot run its hook before the second job's.
  process.kill(box.events("job.adopted").findLast(({ agent }) => agent === "a").watcher.pid, "SIGSTOP");
  box.write("go");
  await expect.poll(() => box.exists("ran")).toBe(true);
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

  test("gives one that starts meanwhile the time that is left", async () => {
    const command = ["sh", "-c", "until [ -e go-on ]; do sleep 0.02; done"];
    const box = sandbox({
      agents: [
        { name: "a", command: HELD },
        { name: "b", command },
      ],
    });
    await box.supervise();
    const manager = await box.manager();
    await manager.trigger("a");
    const stop = box.cli("stop");
    await box.event("supervisor.stop_requested");
    await box.cli("trigger b --detach");
    box.write("go");
    await box.event("job.ended");
    expect((await box.cli("status")).stdout).toMatch(/stopping/i);
    box.write("go-on");
    await stop;
    expect(box.events("job.ended").map(({ status }) => status)).toEqual(["completed", "completed"]);
  });

  test("cancels it when the time is up", async () => {
    const box = await fleetWithJob();
    await box.cli("stop --timeout 0");
    expect(box.events("job.ended")).toMatchObject([{ status: "cancelled" }]);
  });
});
