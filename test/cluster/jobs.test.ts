import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { modelSandbox } from "../support/model-server.js";
import { FLEET } from "../support/occupancy.js";
import { HELD, isAlive } from "../support/sandbox.js";
import { mockService } from "../support/services.js";
import { startUnit } from "../upgrades/support.js";
import { cluster, configOf, machine, NATS, natsServer, withWorker } from "./support.js";

const sh = (script) => ["sh", "-c", script];

describe.skipIf(!NATS)("a remote job", () => {
  test("goes to a worker with its labels, runs with that machine's variables, and is shown as any other", async () => {
    const command = sh('cat; echo " in $PWD as $HERDBOOK_AGENT"; echo complaint >&2; exit 3');
    const { head, join } = await cluster([{ name: "a", runs_on: ["gpu"], command, prompt: "Use ${WORDS}" }]);
    await join("plain");
    const trigger = head.cli("trigger a");
    await expect.poll(() => trigger.seen).toContain("no worker with the labels gpu is online");
    const { jobId } = await head.event("job.started");
    expect((await head.cli("jobs")).stdout).toContain("queued");
    expect((await head.cli("status")).stdout).toContain(`${jobId} of a waits for a worker`);

    const big = await join("big", { flags: "--labels gpu,linux", env: { WORDS: "the-workers-own" } });
    expect(await trigger).toMatchObject({
      exitCode: 1,
      stdout: `Use the-workers-own in ${big.dir} as a`,
      stderr: expect.stringContaining("complaint"),
    });
    expect((await head.json(`job ${jobId}`)).job).toMatchObject({
      worker: "big",
      exitCode: 3,
      workingDirectory: big.dir,
      prompt: "Use ${WORDS}",
    });
    expect((await head.cli(`why ${jobId}`)).stdout).toContain("The worker big claimed it");
    expect((await head.json("workers")).workers).toMatchObject([
      { name: "big", status: "online", labels: ["gpu", "linux"], slots: 2 },
      { name: "plain", labels: [] },
    ]);
    expect(head.read(".herdctl/ledger.jsonl")).not.toContain("the-workers-own");
    expect((await head.cli(`fork ${jobId}`)).stdout).toContain("Use the-workers-own");
    expect((await head.cli(["trigger", "a", "-p", "Not ${WORDS}"])).stdout).toContain("Not ${WORDS}");
    expect((await head.cli("doctor")).exitCode).toBe(0);
  });

  test("streams while it runs, holds its lease on its own machine, and is cancelled there", async () => {
    const { head, join } = await cluster([{ name: "a", working_directory: ".", command: HELD }]);
    const box = await join("w");
    const { job } = await head.json("trigger a --detach");
    const log = head.cli(`logs -f --job ${job.id}`);
    await expect.poll(() => log.seen).toContain("waiting");
    expect([(await box.run(FLEET, "repo .")).exitCode, (await head.run(FLEET, "repo .")).exitCode]).toEqual([3, 0]);
    expect((await head.json("trigger a")).error.code).toBe("CONCURRENCY_LIMIT");
    expect(await head.json(`cancel ${job.id}`)).toMatchObject({ terminationType: "graceful" });
    expect([(await log).stdout.includes("cancelled"), (await box.run(FLEET, "repo .")).exitCode]).toEqual([true, 0]);
  });

  test("has a prompt and an output larger than the server's messages, byte for byte", async () => {
    const command = sh("wc -c >&2; head -c 20000000 /dev/urandom | tee made");
    const { head, join } = await cluster([{ name: "a", command }], { server: "max_payload: 65536" });
    const box = await join("w");
    await head.cli("trigger a -q -p -", { input: '"'.repeat(1024 * 1024) });
    const { jobId, status } = await head.event("job.ended");
    const digest = (path) => createHash("sha256").update(readFileSync(path)).digest("hex");
    expect([
      status,
      head.read(`.herdctl/jobs/${jobId}/stderr`).trim(),
      digest(head.path(`.herdctl/jobs/${jobId}/stdout`)),
    ]).toEqual(["completed", "1048576", digest(box.path("made"))]);
  });

  test("waits while a worker's copy differs or its workspace is claimed, and says which", async () => {
    const agent = { name: "a", working_directory: ".", command: ["echo", "new"] };
    const { head, join, config } = await cluster([agent]);
    const box = await join("w");
    box.write("herdctl.yaml", configOf([{ ...agent, command: ["echo", "old"] }]));
    box.child.kill("SIGTERM");
    await box.child;
    const { child } = await box.work("w");
    await box.run(FLEET, "claim . --owner person");
    const trigger = head.cli("trigger a");
    await expect.poll(() => trigger.seen).toContain("w has a definition of a that differs");
    expect(child.seen).toContain("differs from the coordinator's");
    box.write("herdctl.yaml", config);
    await expect.poll(() => trigger.seen).toContain('w has its workspace claimed by "person"');
    await box.run(FLEET, "release . --owner person");
    expect((await trigger).stdout).toBe("new");
  });

  test("that is cancelled before any worker has it never runs, and frees its item", async () => {
    const { head, coordinator } = await cluster([
      { name: "a", command: ["true"], work_source: { command: ["echo", '{"id":1}'] } },
    ]);
    const { job } = await head.json("trigger a --detach");
    await head.cli(`cancel ${job.id}`);
    expect([head.events("job.ended")[0].status, head.events("item.released").length]).toEqual(["cancelled", 1]);
    await head.cli("stop");
    expect([(await coordinator).exitCode, (await head.json("trigger a")).error.code]).toEqual([0, "NO_COORDINATOR"]);
  });

  test("has a shell hook on its worker stopped by a cancel", async () => {
    const hook = { type: "shell", name: "slow", command: "touch begun; sleep 600", timeout: 600_000 };
    const { head, join } = await cluster([{ name: "a", command: ["true"], hooks: { after_run: [hook] } }]);
    const box = await join("w");
    const { stdout: jobId } = await head.cli("trigger a --detach");
    await expect.poll(() => box.exists("begun")).toBe(true);
    expect((await head.json(`job ${jobId}`)).job.assignedAt).toBe(head.events("job.assigned")[0].at);
    const result = await head.json(`cancel ${jobId} --yes`);
    expect([result.cancelledHooks, head.events("job.ended")]).toMatchObject([
      ["slow (shell)"],
      [{ status: "completed" }],
    ]);
  });

  test("keeps its timeout, and runs its shell hooks on the worker and its reports here, without the worker's secrets", async () => {
    const service = await mockService();
    const hooks = {
      after_run: [
        { type: "webhook", url: "${HOOK_URL}" },
        { type: "shell", command: "cat > payload" },
      ],
    };
    const command = sh(`echo "$NPM_TOKEN"; echo '{"ok":1}' > metadata.json; sleep 60`);
    const { head, join } = await cluster([{ name: "a", command, timeout: "1s", hooks }], {
      env: { HOOK_URL: service.url },
    });
    const box = await join("w", { env: { NPM_TOKEN: "made-up-secret" } });
    await head.cli("trigger a");
    expect([JSON.parse(box.read("payload")).event, head.exists("payload")]).toEqual(["timeout", false]);
    expect(service.requests).toMatchObject([
      { body: { event: "timeout", job: { worker: "w" }, result: { output: "(hidden)\n" }, metadata: { ok: 1 } } },
    ]);
    expect(head.events("hook.ended").map(({ hook, status }) => `${hook} ${status}`)).toEqual([
      "after_run[1] succeeded",
      "after_run[0] succeeded",
    ]);
  });

  test("of a real claude keeps to the fleet's budget, and is forked and resumed where its transcript is", async () => {
    const server = await natsServer();
    const config = {
      ...configOf([{ name: "a", prompt: "first-words", budget: { per_job: 1 } }]),
      budget: { per_day: 5 },
    };
    const head = machine(config, server.port);
    const manager = await head.manager();
    await manager.start();
    const { box, model } = await modelSandbox(config, { env: { PORT: String(server.port) } });
    for (const prompt of ["second-words", "first-words"]) model.says(prompt, `Heard ${prompt}`);
    await withWorker(box).work("keeper", "--slots 1");
    const first = await manager.trigger("a", undefined, { wait: true });
    await machine(config, server.port).work("roomy", "--slots 9");
    const later = [
      await manager.forkJob(first.jobId, { prompt: "second-words", wait: true }),
      await manager.trigger("a", undefined, { prompt: "second-words", resume: first.sessionId, wait: true }),
    ];
    expect(later.map(({ success, sessionId }) => [success, sessionId === first.sessionId])).toEqual([
      [true, false],
      [true, true],
    ]);
    expect(head.events("job.assigned").map(({ worker }) => worker)).toEqual(["keeper", "keeper", "keeper"]);
    expect(JSON.stringify(model.requests().at(-1))).toContain("Heard first-words");
    expect(await manager.getJobFinalOutput(first.jobId)).toBe("Heard first-words");
    expect(box.read(".herdctl/workers/keeper/ledger.jsonl")).toContain('"capUsd":1');
    expect((await manager.getFleetStatus()).budget.spentUsd).toBeGreaterThan(0);
    await expect(
      manager.trigger("a", undefined, { resume: "0b1d6a52-0000-4000-8000-000000000000" }),
    ).rejects.toMatchObject({ code: "SESSION_NOT_FOUND" });
  });
});

describe.skipIf(!NATS)("a worker", () => {
  test("drains on SIGTERM: it finishes and reports its job, and takes no other", async () => {
    const { head, join, statusOf } = await cluster([{ name: "a", command: HELD, instances: { max_concurrent: 2 } }]);
    const box = await join("w");
    await head.cli("trigger a --detach");
    await expect.poll(() => box.exists("starts")).toBe(true);
    box.child.kill("SIGTERM");
    await expect.poll(() => statusOf("w")).toBe("draining");
    await head.cli("trigger a --detach");
    await head.event("job.waiting");
    box.write("go");
    expect([(await box.child).exitCode, await statusOf("w"), box.lines("starts").length]).toEqual([0, "stopped", 1]);
    expect(head.events("job.ended")).toMatchObject([{ status: "completed" }]);
  });

  test("leaves its job running at a second signal, and reports it when it next runs", async () => {
    const { head, join } = await cluster([{ name: "a", command: HELD }]);
    const box = await join("w");
    const trigger = head.cli("trigger a");
    await expect.poll(() => box.exists("starts")).toBe(true);
    box.child.kill("SIGINT");
    await expect.poll(() => box.child.seen).toContain("Draining");
    box.child.kill("SIGINT");
    await box.child;
    expect(isAlive(box.child.pid)).toBe(false);
    box.write("go");
    await box.work("w");
    expect(await trigger).toMatchObject({ exitCode: 0, stdout: "waiting\nreleased" });
  });

  test("shares a directory with another that has the same state directory", async () => {
    const { join, head } = await cluster([{ name: "a", command: HELD, instances: { max_concurrent: 2 } }]);
    const box = await join("w1", { flags: "--slots 1" });
    await box.work("w2", "--slots 1");
    for (const _ of [1, 2]) await head.cli("trigger a --detach");
    await expect.poll(() => box.lines("starts")).toHaveLength(2);
  });

  test.runIf(process.platform === "linux")(
    "can be a service, whose command joins the fleet and exits at once when it is stopped",
    async () => {
      const { config, server, head } = await cluster([{ name: "a", runs_on: ["gpu"], command: HELD }]);
      const box = machine(config, server.port);
      box.write(".env", `PORT=${server.port}`);
      const { files } = await box.json("service install --worker --name w --labels gpu --dry-run");
      const service = startUnit(box, files[0].content);
      await head.cli("trigger a --detach");
      await expect.poll(() => box.exists("starts")).toBe(true);
      service.kill("SIGTERM");
      expect([(await service).exitCode, head.events("job.ended")]).toEqual([0, []]);
    },
  );

  test("is refused a name that is in use, and a second fleet is refused a cluster that has a coordinator", async () => {
    const { join, config, server } = await cluster([{ name: "a", command: ["true"] }]);
    const box = await join("w");
    expect((await box.cli("worker --name w")).stderr).toContain(`pid ${box.child.pid}`);
    const other = machine(config, server.port);
    expect(await other.cli("worker --name w")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("Give this one another with --name"),
    });
    const { child } = await other.supervise();
    await expect.poll(() => child.seen).toContain('Another fleet is the coordinator of "default"');
  });
});
