import fs from "node:fs";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { collect, record, sandbox } from "../support/sandbox.js";
import { jsonLines, user, writeTranscript } from "../support/transcripts.js";

const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
const hourly = { type: "interval", interval: "1h" };
const config = {
  agents: [
    {
      name: "worker",
      command: ["sh", "-c", 'echo "$HERDBOOK_SCHEDULE" >> fired'],
      instances: { max_concurrent: 9 },
      schedules: { recent: hourly, off: hourly, unnoted: hourly, overdue: hourly },
    },
    { name: "talker", prompt: "Use ${TOKEN}", hooks: { after_run: [{ type: "shell", command: "true" }] } },
  ],
};

/** A state directory in herdctl's format, with its unquoted timestamps. */
function herdctlFleet({ at = ".herdctl", extraJobs = 0 } = {}) {
  const box = sandbox(config, { env: { TOKEN: "s3cret-token" } });
  const job = (id, fields) =>
    box.write(
      `${at}/jobs/job-2027-01-03-${id}.yaml`,
      Object.entries({ id: `job-2027-01-03-${id}`, agent: "talker", trigger_type: "manual", ...fields })
        .map(([key, value]) => `${key}: ${value}\n`)
        .join(""),
    );
  const schedule = (name, status, lastRun) =>
    `      ${name}:\n        status: ${status}\n        last_run_at: ${lastRun}\n        last_error: null\n`;
  box.write(
    `${at}/state.yaml`,
    `fleet: {}\nagents:\n  worker:\n    status: idle\n    schedules:\n${schedule("recent", "running", minutesAgo(5))}${schedule("off", "disabled", null)}${schedule("overdue", "idle", minutesAgo(90))}`,
  );
  const usage = "{per_model: {m: {input_tokens: 5, output_tokens: 7}}, num_turns: 2, total_cost_usd: 0.25}";
  job("zzzzzz", {
    status: "completed",
    started_at: minutesAgo(30),
    finished_at: minutesAgo(29),
    session_id: "s-1",
    prompt: "Use s3cret-token",
    usage,
  });
  job("aaaaaa", {
    status: "failed",
    exit_reason: "max_turns",
    started_at: minutesAgo(20),
    finished_at: minutesAgo(19),
    summary: "Only a summary",
  });
  job("mmmmmm", {
    status: "running",
    agent: "worker",
    trigger_type: "schedule",
    schedule: "unnoted",
    started_at: minutesAgo(10),
    session_id: null,
  });
  for (let index = 0; index < extraJobs; index++)
    job(`x${String(index).padStart(5, "0")}`, { status: "completed", started_at: minutesAgo(5000 - index) });
  box.write(`${at}/jobs/job-2027-01-03-broken.yaml`, "status: [");
  box.write(`${at}/jobs/.job-2027-01-03-tmpfil.yaml.tmp.123`, "half");
  box.write(
    `${at}/jobs/job-2027-01-03-zzzzzz.jsonl`,
    jsonLines([
      { type: "tool_use", tool_name: "Read", input: { a: 1 } },
      { type: "assistant", content: "Old answer" },
      { type: "tool_result", result: "final", success: true },
    ]),
  );
  box.write(`${at}/session-metadata/talker.json`, {
    version: 1,
    agentName: "talker",
    sessions: { "s-1": { customName: "Old name", autoName: "cache" } },
  });
  writeTranscript(box, ".", "s-1", [user("hi")]);
  const files = () =>
    Object.fromEntries(
      fs
        .readdirSync(box.path(at), { recursive: true })
        .filter((name) => fs.statSync(box.path(at, name)).isFile())
        .map((name) => [name, [box.read(`${at}/${name}`), fs.statSync(box.path(at, name)).mtimeMs]]),
    );
  return { box, files };
}

test("jobs, output and session names are taken in once, and herdctl's files are left as they were", async () => {
  const { box, files } = herdctlFleet();
  const before = files();
  const manager = box.newManager();
  const events = record(manager, "job:created", "job:completed", "job:failed");
  await manager.initialize();
  const { jobs } = await manager.listJobs();
  expect(jobs).toMatchObject([
    { id: "job-2027-01-03-mmmmmm", status: "failed", exit_reason: "lost" },
    { id: "job-2027-01-03-aaaaaa", exit_reason: "max_turns", summary: "Only a summary" },
    {
      id: "job-2027-01-03-zzzzzz",
      status: "completed",
      session_id: "s-1",
      prompt: "Use s3cret-token",
      duration_seconds: expect.closeTo(60, 0),
      usage: { output_tokens: 7, total_cost_usd: 0.25 },
    },
  ]);
  expect(await manager.getJobFinalOutput(jobs[2].id)).toBe("Old answer");
  expect((await collect(manager.streamJobOutput(jobs[2].id))).map(({ message }) => message)).toEqual([
    'Read {"a":1}',
    "Old answer",
    "final",
  ]);
  expect(await manager.getAgentSessions("talker")).toMatchObject([
    { customName: "Old name", createdByJobId: jobs[2].id },
  ]);
  expect(box.logged.join("\n")).toMatch(
    /Still disabled: worker\/off[\s\S]*broken\.yaml[\s\S]*behaves differently[\s\S]*timeouts and cancels too: talker/,
  );

  const ledger = box.read(".herdctl/ledger.jsonl");
  await box.manager();
  await manager.stop();
  expect(box.read(".herdctl/ledger.jsonl")).toBe(ledger);
  expect(ledger).not.toContain("s3cret");
  expect(files()).toMatchObject(before);
  expect(events).toEqual([]);
});

test("nothing disabled fires, and nothing that has just run fires again", async () => {
  const { box } = herdctlFleet();
  await box.supervise();
  await expect.poll(() => box.lines("fired")).toEqual(["overdue"]);
  await box.cli("stop");
  expect(box.events("schedule.fired")).toMatchObject([{ schedule: "overdue" }]);
});

test("state under the folder that herdctl was started in is found, but another fleet's is not", async () => {
  const { box } = herdctlFleet({ at: "deep/.herdctl" });
  box.write("other/.herdctl/state.yaml", "agents: {stranger: {status: idle}}");
  expect(await box.cli("jobs", { cwd: box.path("other") })).toMatchObject({ stdout: "No jobs yet.", stderr: "" });
  const { stdout, stderr } = await box.cli("jobs --json", { cwd: box.path("deep") });
  expect(JSON.parse(stdout).jobs).toHaveLength(3);
  expect(stderr).toContain(box.path("deep/.herdctl"));
  fs.rmSync(box.path("deep"), { recursive: true });
  expect((await box.cli("logs talker")).stdout).toContain("Old answer");
});

test("state above the config is found, unless that folder has a fleet of its own", async () => {
  const { box } = herdctlFleet();
  box.write("prod/herdctl.yaml", config);
  const jobsIn = async (cwd) => JSON.parse((await box.cli(`jobs --json -c ${box.path("prod")}`, { cwd })).stdout).jobs;
  expect([await jobsIn(box.dir), await jobsIn(box.path("prod"))]).toEqual([[], []]);
  fs.rmSync(box.path("herdctl.yaml"));
  expect(await jobsIn(box.path("prod"))).toHaveLength(3);
});

test("a stranger's broken state file in the current folder is passed over", async () => {
  const box = sandbox(config, { env: { TOKEN: "t" } });
  box.write("other/.herdctl/state.yaml", "agents: {stranger: [");
  expect(await box.cli("stop", { cwd: box.path("other") })).toMatchObject({ exitCode: 0, stderr: "" });
});

test("what herdctl does after the import is taken in too, but never keeps a running fleet from being stopped", async () => {
  const { box } = herdctlFleet();
  await box.supervise();
  box.write(".herdctl/state.yaml", "agents: {worker: [");
  expect((await box.cli("stop")).exitCode).toBe(0);
  box.write(
    ".herdctl/state.yaml",
    "agents: {worker: {schedules: {recent: {status: disabled}}}}\nsession_wakes: {w: {agent: talker}}",
  );
  const { stdout, stderr } = await box.cli("schedules");
  expect(stdout).toMatch(/worker\/recent +disabled/);
  expect(stderr).toMatch(/Wake-ups .* talker/);
  expect(box.events("job.started").filter(({ imported }) => imported)).toHaveLength(3);
});

test("a fork of an imported job gets its prompt, which stays out of the ledger", async () => {
  const { box } = herdctlFleet();
  const job = `agent: copier\nstatus: completed\nstarted_at: ${minutesAgo(1)}\nprompt: Use rotated-key\n`;
  box.write(".herdctl/jobs/job-2027-01-03-forked.yaml", job);
  box.write("herdctl.yaml", { agents: [{ name: "copier", command: ["cat"] }] });
  const first = await box.json("fork job-2027-01-03-forked");
  expect([first.output, (await box.json(`fork ${first.job.id}`)).output]).toEqual([
    "Use rotated-key",
    "Use rotated-key",
  ]);
  const agents = [{ name: "copier", command: ["cat"], runs_on: [] }];
  box.write("herdctl.yaml", { cluster: { url: "nats://127.0.0.1:1" }, agents });
  expect((await box.json(`fork ${first.job.id}`)).error).toMatchObject({
    code: "JOB_FORK_ERROR",
    message: expect.stringContaining("cannot go to a worker"),
  });
  expect(box.read(".herdctl/ledger.jsonl")).not.toContain("rotated-key");
});

test("it is refused while that herdctl runs, before or after the import, but not for a stale or reused pid", async () => {
  const { box } = herdctlFleet();
  const herdctl = execa("sleep", ["600"], { reject: false });
  onTestFinished(() => herdctl.kill());
  const pidFile = box.path(".herdctl/herdctl.pid");
  const refusal = {
    exitCode: 1,
    stderr: expect.stringContaining(`herdctl is still running this fleet, as pid ${herdctl.pid}`),
  };
  fs.writeFileSync(pidFile, String(herdctl.pid));
  expect(await box.cli("start")).toMatchObject(refusal);
  expect(box.events()).toEqual([]);

  fs.utimesSync(pidFile, 0, Date.now() / 1000 - 3600);
  expect((await box.json("jobs")).jobs).toHaveLength(3);
  fs.writeFileSync(pidFile, String(herdctl.pid));
  expect(await box.cli("start")).toMatchObject(refusal);
  herdctl.kill();
  await herdctl;
  await box.supervise();
});

test("a state file that cannot be read stops everything, since a disabled schedule would fire", async () => {
  const { box } = herdctlFleet();
  box.write(".herdctl/state.yaml", "agents: {worker: [");
  expect(await box.cli("start")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("state.yaml cannot be read"),
  });
  expect(box.events()).toEqual([]);
});

test("an import that was cut off after any commit is finished before anything is scheduled, from any folder", async () => {
  const { box } = herdctlFleet({ at: "deep/.herdctl", extraJobs: 60 });
  await box.cli("jobs", { cwd: box.path("deep") });
  const commits = box.lines(".herdctl/ledger.jsonl");
  const expected = (await box.json("jobs -l 100")).jobs.map(({ id }) => id);
  expect(expected).toHaveLength(63);
  for (let kept = 1; kept < commits.length; kept++) {
    box.write(".herdctl/ledger.jsonl", `${commits.slice(0, kept).join("\n")}\n${commits[kept].slice(0, 50)}`);
    box.write(".herdctl/ledger.head");
    fs.rmSync(`${JSON.parse(box.read(".herdctl/identity.json")).record}/head`);
    const manager = await box.manager();
    await manager.start();
    await manager.stop();
    const types = box.events().map(({ type }) => type);
    expect(types.indexOf("import.completed")).toBeLessThan(types.indexOf("supervisor.started"));
    const imported = box.events("job.started").filter((event) => event.imported);
    expect(imported.map(({ jobId }) => jobId).reverse()).toEqual(expected);
  }
});

test("commands that race to be first import each job once, show progress, and page in order", async () => {
  const { box } = herdctlFleet({ extraJobs: 2600 });
  const results = await Promise.all([box.cli("status"), box.cli("jobs"), box.cli("history")]);
  expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
  expect(results.map(({ stderr }) => stderr).join()).toContain("Took in 2500 of 2603 jobs");
  expect([box.events("job.started").length, box.events("import.completed").length]).toEqual([2603, 1]);
  const { jobs } = await box.json("jobs -S completed -l 40 --before job-2027-01-03-x02590");
  expect(jobs.map(({ id }) => Number(id.slice(-5)))).toEqual(Array.from({ length: 40 }, (_, index) => 2589 - index));
});
