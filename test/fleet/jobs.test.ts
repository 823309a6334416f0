import { readdirSync, statSync } from "node:fs";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { ConcurrencyLimitError, JobNotFoundError, JobStartError } from "../../src/index.js";
import { collect, HELD, HERDBOOK, isAlive, record, sandbox } from "../support/sandbox.js";

const sh = (script) => ["sh", "-c", script];
const fleetOf = (settings, options?) => sandbox({ agents: [{ name: "a", ...settings }] }, options);
const runToEnd = (manager, options = {}, schedule?) => manager.trigger("a", schedule, { wait: true, ...options });

describe("a command job", () => {
  test("gets its prompt on stdin as text, runs in its directory, and has stdout as its output", async () => {
    const box = fleetOf({
      command: sh('cat; pwd; echo "$FROM_FILE $HERDBOOK_AGENT"; echo aside >&2'),
      working_directory: "a b",
    });
    box.write("a b/file");
    box.write(".env", "FROM_FILE=dotenv");
    const manager = await box.manager();
    const prompt = "$(touch x) `id` ${HOME} 'é'\n";
    const { jobId, success } = await runToEnd(manager, { prompt });
    expect(success).toBe(true);
    expect(await manager.getJobFinalOutput(jobId)).toBe(`${prompt}${box.path("a b")}\ndotenv a\n`);
    expect(await manager.getJob(jobId)).toMatchObject({
      status: "completed",
      exit_reason: "success",
      exit_code: 0,
      summary: "dotenv a",
    });
  });

  test("takes its prompt from the trigger, else the schedule, else the agent", async () => {
    const manager = await fleetOf({
      command: ["cat"],
      prompt: "agent",
      schedules: { s: { interval: "1h", prompt: "schedule" }, t: { interval: "1h" } },
    }).manager();
    const outputs = [];
    for (const [schedule, prompt] of [["s", "trigger"], ["s"], ["t"], []]) {
      outputs.push(await manager.getJobFinalOutput((await manager.trigger("a", schedule, { prompt })).jobId));
    }
    expect(outputs).toEqual(["trigger", "schedule", "agent", "agent"]);
  });

  test.each([
    [sh("echo broken >&2; exit 3"), 3, "The command exited with status 3: broken"],
    [["sh", "-c", "no-such-program"], 127, "a program was not found"],
    [sh("kill -9 $$"), 137, "The command exited with status 137 (SIGKILL)"],
  ])("that fails says how: %j", async (command, code, message) => {
    const manager = await fleetOf({ command }).manager();
    const { jobId, success, error } = await runToEnd(manager);
    expect(success).toBe(false);
    expect(error.message).toContain(message);
    expect(await manager.getJob(jobId)).toMatchObject({ status: "failed", exit_reason: "error", exit_code: code });
    expect(await manager.getAgentInfoByName("a")).toMatchObject({ status: "error", lastJobId: jobId });
  });

  test("has its output whole and in order, with long lines, split characters and no last newline", async () => {
    const text = `${"€".repeat(100_000)}\n${Array.from({ length: 30_000 }, (_, line) => line).join("\n")}`;
    const box = fleetOf({ command: ["cat", "text"] });
    box.write("text", text);
    const manager = await box.manager();
    const outputs = record(manager, "job:output");
    await runToEnd(manager);
    expect(outputs.map(([, { output }]) => output).join("")).toBe(text);
  });

  test("loses nothing to a script that writes to /dev/stdout or /dev/stderr", async () => {
    const box = fleetOf({ command: sh("echo one; echo a >&2; echo two > /dev/stdout; echo three | tee /dev/stderr") });
    const { jobId } = await runToEnd(await box.manager());
    expect(box.read(`.herdctl/jobs/${jobId}/stdout`)).toBe("one\ntwo\nthree\n");
    expect(box.read(`.herdctl/jobs/${jobId}/stderr`)).toBe("a\nthree\n");
  });

  test("ends when its program does, and leaves alone a daemon that holds its output open", async () => {
    const box = fleetOf({ command: sh("sleep 600 & echo $!") });
    const manager = await box.manager();
    const { jobId, success } = await runToEnd(manager);
    const daemon = Number(await manager.getJobFinalOutput(jobId));
    expect([success, isAlive(daemon)]).toEqual([true, true]);
    process.kill(daemon);
  });

  test("leaves private files, no input, and no variable's value in the ledger", async () => {
    const box = fleetOf(
      { command: sh("cat >&2; exit 1"), prompt: "use ${TOKEN}", description: "${TOKEN}" },
      { env: { TOKEN: "s3cret" } },
    );
    const manager = await box.manager();
    const { jobId, prompt } = await runToEnd(manager);
    expect(prompt).toBe("use s3cret");
    expect(box.read(".herdctl/ledger.jsonl")).not.toContain("s3cret");
    expect((await box.event("job.started")).prompt).toBe("use ${TOKEN}");
    expect(readdirSync(box.path(".herdctl/jobs", jobId)).sort()).toEqual(["exit", "stderr", "stdout"]);
    for (const name of ["", ...readdirSync(box.stateDir, { recursive: true })]) {
      expect(statSync(box.path(".herdctl", name)).mode & 0o077, name).toBe(0);
    }
  });
});

describe("a job that must not start", () => {
  test.each([
    [{ docker: { enabled: true } }, "docker.enabled"],
    [{ denied_tools: ["Bash"] }, "cannot enforce denied_tools"],
    [{ working_directory: "gone" }, "does not exist"],
    [{ command: undefined, runtime: "cli" }, "`claude` is not on PATH"],
  ])("%j runs nothing, and is recorded with the reason", async (settings, reason) => {
    const box = fleetOf({ command: ["/usr/bin/touch", "ran"], ...settings }, { env: { PATH: "/nonexistent" } });
    const manager = await box.manager();
    const error = await manager.trigger("a").catch((thrown) => thrown);
    expect(error).toBeInstanceOf(JobStartError);
    expect(error.message).toContain(reason);
    expect(await manager.getJob(error.jobId)).toMatchObject({ status: "failed", exit_reason: "not_started" });
    expect(box.exists("ran")).toBe(false);
  });

  test("an oversized prompt is refused before anything is recorded", async () => {
    const box = fleetOf({ command: ["cat"] });
    await expect((await box.manager()).trigger("a", undefined, { prompt: "x".repeat(2 ** 20 + 1) })).rejects.toThrow(
      "the limit is 1048576",
    );
    expect(box.events("job.started")).toEqual([]);
  });
});

test("max_concurrent holds for simultaneous triggers in one process, unless bypassed", async () => {
  const box = fleetOf({ command: HELD, instances: { max_concurrent: 2 } });
  const manager = await box.manager();
  const results = await Promise.allSettled(Array.from({ length: 10 }, () => manager.trigger("a")));
  const refusals = results.filter(({ reason }) => reason instanceof ConcurrencyLimitError);
  expect(refusals).toHaveLength(8);
  expect(refusals[0].reason).toMatchObject({ agentName: "a", currentJobs: 2, limit: 2 });
  await manager.trigger("a", undefined, { bypassConcurrencyLimit: true });
  box.write("go");
  await manager.stop();
  expect(box.lines("starts")).toHaveLength(3);
  expect(readdirSync(box.path(".herdctl/jobs"))).toHaveLength(3);
});

describe("cancel and timeout", () => {
  const stubborn = sh('trap "" TERM; echo $$ > pid; while :; do sleep 0.05; done');

  test("SIGTERM comes first and once, and a program that cleans up is still cancelled", async () => {
    const box = fleetOf({
      command: sh(
        'trap "echo term >> got; sleep 0.2; echo clean >> got; exit 0" TERM; : > ready; while :; do sleep 0.05; done',
      ),
    });
    const manager = await box.manager();
    const events = record(manager, "job:cancelled", "job:completed", "job:failed");
    const { jobId } = await manager.trigger("a");
    await expect.poll(() => box.exists("ready")).toBe(true);
    expect(await manager.cancelJob(jobId)).toMatchObject({ jobId, success: true, terminationType: "graceful" });
    expect(box.lines("got")).toEqual(["term", "clean"]);
    expect(events).toMatchObject([
      ["job:cancelled", { terminationType: "graceful", job: { id: jobId, status: "cancelled" } }],
    ]);
  });

  test("a cancel in the instant after the start is still graceful", async () => {
    const manager = await fleetOf({ command: ["sleep", "600"] }).manager();
    for (let round = 0; round < 10; round++) {
      expect((await manager.cancelJob((await manager.trigger("a")).jobId)).terminationType).toBe("graceful");
    }
  });

  test("SIGKILL follows, and a second cancel can bring it forward", async () => {
    const box = fleetOf({ command: stubborn });
    const manager = await box.manager();
    const { jobId } = await manager.trigger("a");
    await expect.poll(() => box.lines("pid")).toHaveLength(1);
    const patient = manager.cancelJob(jobId, { timeout: 600_000 });
    await box.event("job.stop_requested");
    expect((await manager.cancelJob(jobId, { timeout: 50 })).terminationType).toBe("forced");
    expect((await patient).terminationType).toBe("forced");
    expect(isAlive(Number(box.read("pid")))).toBe(false);
  });

  test("a finished job is already stopped and keeps its outcome, and an unknown one is an error", async () => {
    const manager = await fleetOf({ command: ["true"] }).manager();
    const { jobId } = await runToEnd(manager);
    expect((await manager.cancelJob(jobId)).terminationType).toBe("already_stopped");
    expect((await manager.getJob(jobId)).status).toBe("completed");
    await expect(manager.cancelJob("../job")).rejects.toBeInstanceOf(JobNotFoundError);
  });

  test("a timeout fails the job, and a schedule's beats the agent's", async () => {
    const manager = await fleetOf({
      command: ["sleep", "600"],
      timeout: "40d",
      schedules: { s: { interval: "1h", timeout: "100ms" } },
    }).manager();
    const untimed = await manager.trigger("a");
    const { jobId, error } = await runToEnd(manager, { bypassConcurrencyLimit: true }, "s");
    expect(error.message).toBe("It ran past its timeout of 0.1s");
    expect(await manager.getJob(jobId)).toMatchObject({ status: "failed", exit_reason: "timeout" });
    expect((await manager.getJob(untimed.jobId)).status).toBe("running");
  });
});

test("a job's output streams from its first line, while it runs and afterwards", async () => {
  const box = fleetOf({ command: HELD });
  const manager = await box.manager();
  const { jobId } = await manager.trigger("a");
  const live = [];
  for await (const { message } of manager.streamJobOutput(jobId)) {
    live.push(message);
    box.write("go");
  }
  expect(live).toEqual(["waiting", "released"]);
  expect((await collect(manager.streamJobOutput(jobId))).map(({ message }) => message)).toEqual(live);
});

test("a job's output stream outlasts the manager's stop", async () => {
  const box = fleetOf({ command: HELD });
  const manager = await box.manager();
  const output = collect(manager.streamJobOutput((await manager.trigger("a")).jobId));
  await manager.stop({ waitForJobs: false });
  box.write("go");
  expect((await output).map(({ message }) => message)).toEqual(["waiting", "released"]);
});

test("a command whose output could not all be written fails, although it exited 0", async () => {
  const box = fleetOf({ command: sh("head -c 60000 /dev/zero") });
  const limited = ["-c", 'ulimit -f 40; exec "$@"', "sh", process.execPath, HERDBOOK, "trigger", "a", "--json", "-q"];
  const { stdout } = await execa("sh", limited, { cwd: box.dir, env: box.env, extendEnv: false, reject: false });
  expect(JSON.parse(stdout).job).toMatchObject({
    status: "failed",
    error: expect.stringContaining("Not all of its output"),
  });
});

test("an option that is not acted on is named, and null stands for no options", async () => {
  const box = fleetOf({ command: ["true"] });
  const manager = await box.manager({ claudeHomePath: "/x" });
  const { jobId } = await runToEnd(manager, { onMessage() {} });
  expect(box.logged).toEqual(["FleetManager does not act on claudeHomePath", "trigger() does not act on onMessage"]);
  expect(await manager.forkJob(jobId, null)).toMatchObject({ forkedFromJobId: jobId });
  expect(await manager.cancelJob(jobId, null)).toMatchObject({ success: true });
  expect(await manager.getAgentSessions("a", null)).toEqual([]);
  await manager.stop(null);
});
