import { appendFileSync } from "node:fs";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { HELD, HERDBOOK, sandbox } from "../support/sandbox.js";

const agents = [
  {
    name: "ok",
    command: ["sh", "-c", "cat; echo out; echo err >&2"],
    schedules: { s: { cron: "0 9 * * *", prompt: "from schedule\n" } },
  },
  { name: "bad", command: ["sh", "-c", "exit 3"] },
  { name: "held", command: HELD },
];
const jsonLines = ({ stdout }) => stdout.split("\n").map((line) => JSON.parse(line));

test("init writes a fleet that runs, keeps its state out of git, and is not overwritten by accident", async () => {
  const box = sandbox();
  await execa("git", ["init", "-q"], { cwd: box.dir });
  expect((await box.cli("init fleet --name mine -y")).exitCode).toBe(0);
  expect(await box.cli("config validate")).toMatchObject({ exitCode: 0, stderr: "" });
  expect((await box.cli("trigger hello")).stdout).toContain(`Hello from ${box.dir}`);
  expect((await box.json("status")).fleet.name).toBe("mine");
  expect((await execa("git", ["status", "--short"], { cwd: box.dir })).stdout).toBe("?? herdctl.yaml");
  expect(await box.cli("init")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("--force") });
});

test("a state directory that is also a project hides none of the project from git", async () => {
  const box = sandbox({ agents });
  await execa("git", ["init", "-q"], { cwd: box.dir });
  await box.cli("trigger ok --state .");
  expect((await execa("git", ["status", "--short"], { cwd: box.dir })).stdout).toBe("?? herdctl.yaml");
});

test("trigger keeps the job's streams apart, and exits with its outcome", async () => {
  const box = sandbox({ agents });
  expect(await box.cli("trigger ok -S s")).toMatchObject({
    exitCode: 0,
    stdout: "from schedule\nout",
    stderr: expect.stringContaining("err\n"),
  });
  expect(await box.cli("trigger ok -p -", { input: "piped\n" })).toMatchObject({ stdout: "piped\nout" });
  expect(await box.cli("trigger ok --quiet")).toMatchObject({ exitCode: 0, stdout: "" });
  expect(await box.cli("trigger bad")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("status 3") });
  expect(await box.json("trigger ok")).toMatchObject({
    success: true,
    output: "out\n",
    job: { agent: "ok", status: "completed", exitCode: 0 },
  });
});

test("every command finds the one fleet from a subfolder, or by --state from anywhere", async () => {
  const box = sandbox({ agents });
  box.write("deep/er/file");
  const { job } = JSON.parse((await box.cli("trigger ok --json", { cwd: box.path("deep/er") })).stdout);
  expect(box.exists("deep/er/.herdctl")).toBe(false);
  expect((await box.json("jobs")).jobs).toMatchObject([{ id: job.id }]);
  expect((await sandbox().cli(`status --state ${box.stateDir}`)).stdout).toMatch(/ok +idle +0\/1 +completed/);
});

test("jobs, job, logs and history show the past, with filters and pages", async () => {
  const box = sandbox({ agents });
  const ids = [];
  for (const agent of ["ok", "bad", "ok"]) ids.push((await box.json(`trigger ${agent}`)).job.id);
  const listed = async (flags) => (await box.json(`jobs ${flags}`)).jobs.map(({ id }) => id);
  expect(await listed("-l 2")).toEqual([ids[2], ids[1]]);
  expect(await listed(`--before ${ids[1]}`)).toEqual([ids[0]]);
  expect(await listed("-a ok -S completed")).toEqual([ids[2], ids[0]]);
  expect(await listed("-S failed")).toEqual([ids[1]]);
  expect((await box.cli(`job ${ids[0]} --logs`)).stdout).toMatch(/Status +completed[\s\S]*│ out\n.*│ err/);
  expect(jsonLines(await box.cli("logs ok -n 3 --json")).map(({ message }) => message)).toEqual([
    "out",
    "err",
    `${ids[2]} completed`,
  ]);
  expect(jsonLines(await box.cli(`history --job ${ids[1]} --json`))).toMatchObject([
    { type: "lease.claimed" },
    { type: "job.started", by: { name: "herdbook trigger" } },
    { type: "lease.released" },
    { type: "job.ended", exitCode: 3 },
  ]);
});

test("logs --follow shows another process's job, each line once", async () => {
  const box = sandbox({ agents });
  await box.cli("trigger held --detach");
  const following = box.cli("logs -f");
  await expect.poll(() => following.seen).toContain("waiting");
  box.write("go");
  await expect.poll(() => following.seen).toContain("completed");
  following.kill("SIGINT");
  expect((await following).stdout.match(/waiting|released/g)).toEqual(["waiting", "released"]);
});

test("reading commands write no commit", async () => {
  const box = sandbox({ agents });
  for (const command of ["status", "status ok", "jobs", "logs", "history", "config show", "stop"]) {
    expect((await box.cli(command)).exitCode, command).toBe(0);
  }
  expect(box.exists(".herdctl/ledger.jsonl")).toBe(false);
});

test("status follows every change to what a stopped fleet's config is made from", async () => {
  const box = sandbox({ agents: [{ path: "a.yaml" }] });
  const agent = (more) => ({
    name: "a",
    instances: { max_concurrent: "${LIMIT:-1}" },
    schedules: { s: { cron: "@daily" } },
    ...more,
  });
  const seen = async (env = {}) =>
    JSON.parse((await box.cli("status a --json", { env: { ...box.env, ...env } })).stdout).agent;
  box.write("a.yaml", agent({ model: "one" }));
  expect([await seen(), await seen()]).toMatchObject([{ model: "one" }, { model: "one", maxConcurrent: 1 }]);
  box.write("a.yaml", agent({ model: "two" }));
  expect((await seen()).model).toBe("two");
  box.write(".env", "LIMIT=2");
  expect((await seen()).maxConcurrent).toBe(2);
  expect((await seen({ LIMIT: "3" })).maxConcurrent).toBe(3);
  expect((await seen({ LIMIT: "3", TZ: "Asia/Tokyo" })).schedules[0].timezone).toBe("Asia/Tokyo");
});

test("a command from a shell with another TZ does not move a stopped fleet's crons", async () => {
  const box = sandbox({ agents });
  await box.cli("start --for 300ms");
  await box.cli("trigger bad", { env: { ...box.env, TZ: "Asia/Tokyo" } });
  expect(box.events("agent.configured").filter(({ agent }) => agent === "ok")).toHaveLength(1);
});

test("a mistake in the config keeps nobody from a running fleet", async () => {
  const box = sandbox({ agents });
  await box.supervise();
  const { stdout: jobId } = await box.cli("trigger held --detach");
  box.write("herdctl.yaml", "agents: [");
  expect((await box.json("status")).fleet.counts).toMatchObject({ totalAgents: 3, runningJobs: 1 });
  expect((await box.json(`cancel ${jobId}`)).success).toBe(true);
  expect((await box.json("stop")).wasRunning).toBe(true);
});

test("config show merges, and gives away no credential", async () => {
  const mcp_servers = { m: { url: "https://h/?key=literal-1", headers: { A: "literal-2", B: "Bearer ${TOKEN}" } } };
  const box = sandbox(
    { defaults: { model: "m" }, agents: [{ name: "a", prompt: "${TOKEN}", mcp_servers }] },
    { env: { TOKEN: "s3cret" } },
  );
  expect((await box.json("config show")).agents).toMatchObject([
    { name: "a", model: "m", default_prompt: "${TOKEN}", working_directory: box.dir },
  ]);
  for (const command of ["config show", "config show --json"])
    expect((await box.cli(command)).stdout).not.toMatch(/s3cret|literal/);
});

test("no control sequence from a job, a prompt or a description reaches the terminal", async () => {
  const nasty = "a\u001b]0;title\u0007b\u001b[2J\u009b31m\u202ec\bd";
  const box = sandbox({
    agents: [{ name: "a", command: ["sh", "-c", "tee /dev/stderr; exit 1"], prompt: nasty, description: nasty }],
  });
  await box.cli("trigger a");
  const { jobId } = await box.event("job.started");
  for (const command of [
    "trigger a --json",
    "logs",
    "logs --json",
    `job ${jobId} -L`,
    "status a",
    "config show",
    `job ${nasty}`,
  ]) {
    const { stdout, stderr } = await box.cli(command);
    expect(stdout + stderr, command).toMatch(/a.*b.*c.*d/);
    expect(stdout + stderr, command).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  }
});

test("a closed pipe ends a log quietly", async () => {
  const box = sandbox({ agents: [{ name: "a", command: ["seq", "200000"] }] });
  const { job } = await box.json("trigger a -q");
  const piped = await execa("sh", ["-c", '"$@" | head -1', "-", process.execPath, HERDBOOK, "job", job.id, "-L"], {
    cwd: box.dir,
  });
  expect(piped).toMatchObject({ stdout: expect.stringContaining(job.id), stderr: "" });
});

describe("errors have a message, a code and no stack trace", () => {
  test.each([
    ["frobnicate", 2, "USAGE_ERROR", "unknown command"],
    ["trigger", 2, "USAGE_ERROR", "missing required argument"],
    ["jobs --limit few", 2, "USAGE_ERROR", "whole number"],
    ["jobs --status done", 2, "USAGE_ERROR", "completed"],
    ["start --for soon", 2, "INVALID_ARGUMENT", "duration"],
    ["trigger nobody", 1, "AGENT_NOT_FOUND", "ok, bad, held"],
    ["logs nobody", 1, "AGENT_NOT_FOUND", "nobody"],
    ["trigger ok -S never", 1, "SCHEDULE_NOT_FOUND", "Its schedules: s"],
    ["job job-x", 1, "JOB_NOT_FOUND", "job-x"],
    ["cancel job-x", 1, "JOB_NOT_FOUND", "job-x"],
    ["status -c gone.yaml", 1, "CONFIGURATION_ERROR", "gone.yaml does not exist"],
    ["stop -s typo", 1, "STATE_DIR_ERROR", "typo"],
    ["trigger ok -s herdctl.yaml -c .", 1, "STATE_DIR_ERROR", "herdctl.yaml"],
  ])("%s", async (command, exitCode, code, message) => {
    const result = await sandbox({ agents }).cli(`${command} --json`);
    expect(result).toMatchObject({ exitCode, stderr: expect.stringContaining(message) });
    expect(result.stderr).not.toMatch(/\n +at /);
    expect(JSON.parse(result.stdout).error.code).toBe(code);
  });

  test("a damaged ledger is named with its line, and is left as it is", async () => {
    const box = sandbox({ agents });
    await box.cli("trigger ok");
    appendFileSync(box.path(".herdctl/ledger.jsonl"), "oops\n");
    const before = box.read(".herdctl/ledger.jsonl");
    for (const command of ["status", "jobs", "trigger ok", "start"]) {
      expect(await box.cli(command)).toMatchObject({
        exitCode: 1,
        stderr: expect.stringMatching(/^error: .*ledger\.jsonl:4: [^\n]*$/),
      });
    }
    expect(box.read(".herdctl/ledger.jsonl")).toBe(before);
  });
});
