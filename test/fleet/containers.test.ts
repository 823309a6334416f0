import { readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { execaSync } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { modelSandbox } from "../support/model-server.js";
import { FLEET } from "../support/occupancy.js";
import { HELD, isAlive, ROOT, sandbox, tempDirectory } from "../support/sandbox.js";

function withFakeDocker(box) {
  box.write("bin/docker", readFileSync(join(ROOT, "test/support/fake-docker.cjs")), 0o755);
  box.write("bin/package.json", { type: "commonjs" });
  box.env.PATH = `${box.path("bin")}:${dirname(process.execPath)}:${box.env.PATH}`;
  const containers = () => readdirSync(box.path("bin/engine")).filter((name) => name.startsWith("herdbook-"));
  const remove = (name) => execaSync(box.path("bin/docker"), ["rm", name], { env: box.env, reject: false });
  onTestFinished(() => void (box.exists("bin/engine") && containers().map(remove)));
  return Object.assign(box, { containers, lastRun: () => JSON.parse(box.read("bin/engine/last.json")) });
}

const QUIET = /DISABLE|RETRIES|TMPDIR|RUNTIME_DIR/;

const configOf = (settings, docker = {}) => ({
  defaults: { docker: { enabled: true, ...docker } },
  agents: [{ name: "a", working_directory: ".", ...settings }],
});
const fleetOf = (settings, docker?) =>
  withFakeDocker(sandbox(configOf(settings, docker), { env: { HOST_SECRET: "host-only", PASSED: "passed-on" } }));

async function started(box) {
  await box.cli("trigger a --detach");
  await expect.poll(() => box.exists("starts")).toBe(true);
  const start = await box.event("job.started");
  // The stand-in learns the pid only once the container is running.
  const pid = () => Number(box.lines(`bin/engine/${start.container.name}/pid`)[0]);
  await expect.poll(pid).toBeGreaterThan(0);
  return { ...start, pid: pid() };
}

describe("with a stand-in for docker", () => {
  test("a fork that never runs does not free an item that is done", async () => {
    const box = fleetOf({ command: ["true"], work_source: { command: ["echo", '{"id":1}'] } });
    const { job } = await box.json("trigger a");
    box.write("bin/engine/down");
    expect((await box.json(`fork ${job.id}`)).job).toMatchObject({ exitReason: "not_started" });
    expect([box.events("item.claimed").length, (await box.json("trigger a")).error.code]).toEqual([
      2,
      "WORK_SOURCE_EMPTY",
    ]);
  });

  test("a job runs with herdctl's keys, no capabilities, and nothing of the host's but its workspace", async () => {
    const docker = {
      image: "acme/agent:1",
      memory: "1g",
      network: "none",
      pids_limit: 64,
      workspace_mode: "ro",
      volumes: ["./data:/data:ro"],
      env: { KEY: "${PASSED}", PEM: "two\nlines" },
    };
    const box = fleetOf(
      { command: ["sh", "-c", 'cat; echo " $KEY $PEM $HOST_SECRET"; exit 3'], prompt: "the prompt" },
      docker,
    );
    box.write(".env", "A=b");
    const { job, output } = await box.json("trigger a");
    expect([job.exitCode, output, box.containers()]).toEqual([3, "the prompt passed-on two\nlines \n", []]);
    const { words } = box.lastRun();
    expect(words).toEqual(
      expect.arrayContaining([
        ...[
          "--cap-drop=ALL",
          "--security-opt=no-new-privileges",
          "--memory=1g",
          "--network=none",
          "--pids-limit=64",
          "acme/agent:1",
        ],
        `--mount=type=bind,source=${box.dir},target=/workspace,readonly`,
        `--volume=${box.dir}/data:/data:ro`,
        expect.stringMatching(/^--mount=.*,target=\/workspace\/\.herdctl,readonly$/),
        "--mount=type=bind,source=/dev/null,target=/workspace/.env,readonly",
      ]),
    );
    expect(words.join(" ")).not.toMatch(/passed-on|lines/);
  });

  test("a real claude's transcript is where the session methods, resume and fork find it", async () => {
    const { box, model } = await modelSandbox(configOf({ prompt: "do-the-task" }));
    const quiet = Object.entries(box.env).filter(([name]) => QUIET.test(name));
    withFakeDocker(box).write("herdctl.yaml", configOf({ prompt: "do-the-task" }, { env: Object.fromEntries(quiet) }));
    model.says("do-the-task", "Done");
    const manager = await box.manager();
    const { sessionId, jobId, success } = await manager.trigger("a", undefined, { wait: true });
    expect([success, await manager.getAgentSessions("a")]).toMatchObject([
      true,
      [{ sessionId, lastAssistant: "Done" }],
    ]);
    expect(await manager.trigger("a", undefined, { wait: true, resume: true })).toMatchObject({
      success: true,
      sessionId,
    });
    expect((await manager.forkJob(jobId, { wait: true })).success).toBe(true);
    expect([box.exists("home/.claude"), box.lastRun().words.join(" ").includes("sk-ant")]).toEqual([false, false]);
  });

  test("transcripts that all agents once kept in one folder go each to its own agent, and can be resumed", async () => {
    const { box, model } = await modelSandbox({});
    const env = Object.fromEntries(Object.entries(box.env).filter(([name]) => QUIET.test(name)));
    const agents = ["a", "b"].map((name) => ({ name, working_directory: ".", prompt: "do-the-task" }));
    withFakeDocker(box).write("herdctl.yaml", { ...configOf({}, { env }), agents });
    model.says("do-the-task", "Done");
    const manager = await box.manager();
    const ids = {};
    for (const { name } of agents) ids[name] = (await manager.trigger(name, undefined, { wait: true })).sessionId;
    const shared = ".herdctl/docker-sessions";
    for (const [name, id] of Object.entries(ids))
      renameSync(box.path(shared, `agents/${name}/${id}.jsonl`), box.path(shared, `${id}.jsonl`));
    rmSync(box.path(shared, "agents"), { recursive: true });
    box.write(`${shared}/memory/MEMORY.md`, "Remembered");

    for (const [name, sessionId] of Object.entries(ids)) {
      expect(await manager.getAgentSessions(name)).toMatchObject([{ sessionId }]);
      expect(readdirSync(box.path(shared, "agents", name))).toEqual([`${sessionId}.jsonl`, "memory"].sort());
      const resumed = await manager.trigger(name, undefined, { wait: true, resume: true });
      expect(resumed).toMatchObject({ success: true, sessionId });
    }
  });

  test("a fleet in a repository finds the transcripts in the herdctl directory that it took in", async () => {
    const box = sandbox();
    const sessionId = "0b1c2d3e-0000-4000-8000-000000000000";
    execaSync("git", ["init"], { cwd: box.dir });
    box.write("project/fleet/herdctl.yaml", configOf({}));
    box.write("project/.herdctl/state.yaml", { agents: { a: {} } });
    const line = { type: "user", message: { role: "user", content: "Hello" } };
    box.write(`project/.herdctl/docker-sessions/${sessionId}.jsonl`, `${JSON.stringify(line)}\n`);
    const options = { cwd: box.path("project/fleet"), env: { ...box.env, HERDBOOK_HOME: tempDirectory() } };
    const { stdout, stderr } = await box.cli("sessions", options);
    expect(stdout, stderr).toContain(sessionId.slice(0, 8));
  });

  test.each([
    ["graceful", "", ""],
    ["forced", "trap '' TERM; ", " --force"],
  ])("a %s cancel reaches the container", async (terminationType, trap, flag) => {
    const box = fleetOf({ command: ["sh", "-c", trap + HELD[2]] });
    const { jobId, pid } = await started(box);
    expect(await box.json(`cancel ${jobId}${flag}`)).toMatchObject({ terminationType });
    await expect.poll(() => isAlive(pid)).toBe(false);
    expect([box.events("job.ended")[0].status, box.containers()]).toEqual(["cancelled", []]);
  });

  test.each(["completed", "cancelled"])(
    "a container that outlives its client and its watcher is adopted, and ends as %s",
    async (status) => {
      const box = fleetOf({ command: HELD });
      const { jobId, process: wrapper } = await started(box);
      process.kill((await box.event("job.adopted")).watcher.pid, "SIGKILL");
      process.kill(-wrapper.pid, "SIGKILL");
      expect((await box.json(`job ${jobId}`)).job.status).toBe("running");
      await box.supervise();
      await expect.poll(async () => (await box.run(FLEET, "repo .")).exitCode).toBe(3);
      if (status === "cancelled") await box.cli(`cancel ${jobId}`);
      else box.write("go");
      expect(await box.event("job.ended")).toMatchObject({ status });
      expect(box.read(`.herdctl/jobs/${jobId}/stdout`)).toBe(
        status === "completed" ? "waiting\nreleased\n" : "waiting\n",
      );
      expect([(await box.run(FLEET, "repo .")).exitCode, box.containers()]).toEqual([0, []]);
    },
  );

  test("a silent job whose engine goes away keeps its item, and its container is removed once the engine is back", async () => {
    const command = ["sh", "-c", "touch starts; until [ -e go ]; do sleep 0.02; done"];
    const box = fleetOf({ command, work_source: { command: ["echo", '{"id":1}'] } });
    const { jobId, pid } = await started(box);
    box.write("bin/engine/down");
    await expect.poll(() => box.read(`.herdctl/jobs/${jobId}/exit`)).toContain("125");
    await box.cli(`cancel ${jobId}`);
    expect([box.events("job.ended")[0].reason, box.events("item.released"), isAlive(pid)]).toEqual(["lost", [], true]);
    expect((await box.cli("doctor")).stdout).toContain(`The container of ${jobId} could not be removed`);
    rmSync(box.path("bin/engine/down"));
    await box.supervise();
    await expect.poll(() => [isAlive(pid), readdirSync(box.path(".herdctl/leftovers"))]).toEqual([false, []]);
  });

  test.each([
    ["missing", "Unable to find image"],
    ["down", "Cannot connect to the Docker daemon"],
  ])("with the image or engine %s, the job never ran, and its item is free", async (fault, message) => {
    const box = fleetOf(
      { command: ["touch", "ran"], work_source: { command: ["echo", '{"id":1}'] } },
      { image: fault },
    );
    box.write(`bin/engine/${fault}`);
    const { job } = await box.json("trigger a");
    expect(job).toMatchObject({ exitReason: "not_started", error: expect.stringContaining(message) });
    expect([box.exists("ran"), box.events("item.released").length]).toEqual([false, 1]);
  });
});
