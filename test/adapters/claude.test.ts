import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { modelSandbox } from "../support/model-server.js";
import { isAlive, record } from "../support/sandbox.js";

const fleetOf = (settings, options?) =>
  modelSandbox({ agents: [{ name: "a", prompt: "do-the-task", ...settings }] }, options);

async function runOnce(box, options = {}) {
  const manager = await box.manager();
  const result = await manager.trigger("a", undefined, { wait: true, ...options });
  return { manager, result, job: await manager.getJob(result.jobId) };
}

test.each(["sdk", "cli"])(
  "real claude on the %s runtime completes a scheduled job that writes a file",
  async (runtime) => {
    const { box, model } = await fleetOf({ runtime, schedules: { s: { interval: "1h" } } });
    if (runtime === "sdk") box.env.PATH = "/usr/bin:/bin";
    model.calls("do-the-task", "Write", { file_path: box.path("report.md"), content: "written" }, "All done");
    const { child } = await box.supervise();
    const { jobId } = await box.event("job.ended");
    expect(box.read("report.md")).toBe("written");

    const { job } = await box.json(`job ${jobId}`);
    expect(job).toMatchObject({
      status: "completed",
      triggerType: "schedule",
      summary: "All done",
      usage: { input_tokens: 200, output_tokens: 100, num_turns: 2 },
    });
    expect(job.usage.total_cost_usd).toBeGreaterThan(0);
    const { session } = await box.event("job.started");
    expect(job.sessionId).toBe(session.id);
    expect(readFileSync(session.transcript, "utf8")).toContain("All done");
    await expect.poll(() => child.seen).toMatch(/│ Write .*report\.md[\s\S]*│ All done/);
  },
);

test("a 401 fails the job with its true reason, although claude calls it a success", async () => {
  const { box, model } = await fleetOf({});
  model.mock.nextRequestError(401);
  const { job } = await runOnce(box);
  expect(readFileSync(job.output_file, "utf8")).toContain('"subtype":"success"');
  expect(job).toMatchObject({
    status: "failed",
    exit_reason: "error",
    error: expect.stringContaining("API error 401 (authentication_failed)"),
  });
  expect((await box.event("job.ended")).apiError).toEqual({ kind: "authentication_failed", status: 401 });
});

test("running out of turns is its own reason", async () => {
  const { box, model } = await fleetOf({ max_turns: 2 });
  model.calls("do-the-task", "Read", { file_path: box.path("herdctl.yaml") });
  const { job } = await runOnce(box);
  expect(job).toMatchObject({ status: "failed", exit_reason: "max_turns", usage: { input_tokens: 200 } });
});

test("a tool that was not permitted is recorded", async () => {
  const { box, model } = await fleetOf({ permission_mode: "default" });
  model.calls("do-the-task", "Write", { file_path: box.path("x"), content: "x" }, "I could not");
  expect((await runOnce(box)).job).toMatchObject({ status: "completed", denied_tools: ["Write"] });
  expect(box.exists("x")).toBe(false);
});

test("every setting reaches claude, and no prompt or secret is in a command line or left on disk", async () => {
  const { box, model } = await fleetOf(
    {
      model: "claude-haiku-4-5",
      system_prompt: "private-system-prompt",
      permission_mode: "dontAsk",
      tools: ["Bash", "Read", "Grep"],
      allowed_tools: ["Bash"],
      denied_tools: ["Grep"],
      setting_sources: ["project"],
      plugins: ["plugin"],
      mcp_servers: { probe: { command: "sh", args: ["-c", 'echo "$KEY" > mcp-got'], env: { KEY: "${TOKEN}" } } },
    },
    { env: { TOKEN: "private-token" } },
  );
  box.write("plugin/.claude-plugin/plugin.json", { name: "my-plugin" });
  const hook = (file) => ({ hooks: { SessionStart: [{ hooks: [{ type: "command", command: `touch ${file}` }] }] } });
  box.write(".claude/settings.json", hook("project-hook"));
  box.write("home/.claude/settings.json", hook("user-hook"));
  model.calls(
    "do-the-task",
    "Bash",
    { command: "ps -ww -o args= -p $PPID > argv; ps -ww -o args= -p $(ps -o ppid= -p $PPID) >> argv" },
    "ok",
  );
  const { job } = await runOnce(box);

  expect(job.status).toBe("completed");
  const [request] = model.requests();
  expect(request.model).toContain("claude-haiku-4-5");
  expect(JSON.stringify(request.messages[0])).toContain("private-system-prompt");
  const init = box
    .lines(`.herdctl/jobs/${job.id}/stdout`)
    .map((line) => JSON.parse(line))
    .find(({ subtype }) => subtype === "init");
  expect(init).toMatchObject({ permissionMode: "dontAsk", tools: ["Bash", "Read"] });
  expect(init.plugins).toContainEqual(expect.objectContaining({ name: "my-plugin" }));
  expect(box.read("mcp-got")).toBe("private-token\n");
  expect([box.exists("project-hook"), box.exists("user-hook")]).toEqual([true, false]);
  expect(box.read("argv").match(/--mcp-config=/g)).toHaveLength(2);
  expect(box.read("argv")).not.toMatch(/private-|do-the-task|sk-ant/);
  expect(box.read(".herdctl/ledger.jsonl")).not.toMatch(/private-|sk-ant/);
  expect(readdirSync(box.path(".herdctl/jobs", job.id)).sort()).toEqual(["exit", "stderr", "stdout"]);
});

test("a resumed session carries the conversation, and each job is charged only its own share", async () => {
  const { box, model } = await fleetOf({ schedules: { s: { interval: "1h", resume_session: true } } });
  model.says("do-the-task", "first answer");
  const manager = await box.manager();
  const run = async (schedule) => manager.getJob((await manager.trigger("a", schedule, { wait: true })).jobId);
  const [first, second, fresh] = [await run("s"), await run("s"), await run()];
  expect(second.session_id).toBe(first.session_id);
  expect(fresh.session_id).not.toBe(first.session_id);
  expect(model.requests().map((request) => JSON.stringify(request).includes("first answer"))).toEqual([
    false,
    true,
    false,
  ]);
  expect(second.usage).toEqual(first.usage);
});

test.each([
  ["graceful", 10_000],
  ["forced", 0],
])(
  "a %s cancel during a tool call ends the tool, which has its own process group",
  async (terminationType, timeout) => {
    const { box, model } = await fleetOf({ allowed_tools: ["Bash"] });
    model.calls("do-the-task", "Bash", { command: "sleep 600 & echo $! > pid; wait" });
    const manager = await box.manager();
    const outputs = record(manager, "job:output");
    const { jobId } = await manager.trigger("a");
    await expect.poll(() => box.lines("pid")).toHaveLength(1);
    const { session_id: resume } = await manager.getJob(jobId);
    await expect(manager.trigger("a", undefined, { resume, bypassConcurrencyLimit: true })).rejects.toThrow(
      /still running in that chat session|no transcript/,
    );
    expect(await manager.cancelJob(jobId, { timeout })).toMatchObject({ terminationType });
    expect(isAlive(Number(box.read("pid")))).toBe(false);
    expect(outputs.map(([, { outputType }]) => outputType)).toContain("tool");
    const job = await manager.getJob(jobId);
    expect(job).toMatchObject({ status: "cancelled", session_id: resume });
    if (terminationType === "graceful") expect(job.usage.input_tokens).toBeGreaterThanOrEqual(100);
  },
);

test("claude outlives a killed supervisor, and the next one records its session and cost", async () => {
  const { box, model } = await fleetOf({ allowed_tools: ["Bash"], schedules: { s: { interval: "1h" } } });
  model.calls(
    "do-the-task",
    "Bash",
    { command: "touch ready; until [ -e go ]; do sleep 0.02; done" },
    "Finished alone",
  );
  const { child } = await box.supervise();
  await expect.poll(() => box.exists("ready")).toBe(true);
  child.kill("SIGKILL");
  await child;
  box.write("go");
  await box.supervise();
  const { jobId, usage, sessionId } = await box.event("job.ended");
  expect(usage.costUsd).toBeGreaterThan(0);
  expect((await box.json(`job ${jobId}`)).job).toMatchObject({
    status: "completed",
    summary: "Finished alone",
    sessionId,
  });
});
