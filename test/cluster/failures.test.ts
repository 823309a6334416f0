import { createHmac } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { loadFleet } from "../../src/config/load.js";
import { Fleet } from "../../src/jobs/fleet.js";
import { Watcher } from "../../src/jobs/watcher.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { Worker } from "../../src/worker/worker.js";
import { HELD } from "../support/sandbox.js";
import { cable, cluster, configOf, kill, machine, NATS, natsServer } from "./support.js";

const settings = { unreachable_after: "2s" };

const DIES_AFTER_RECORDING_A_START = `
  const fs = require("node:fs");
  const { writeSync } = fs;
  fs.writeSync = (descriptor, bytes, ...rest) => {
    const written = writeSync(descriptor, bytes, ...rest);
    if (bytes.includes('"type":"job.started"')) process.kill(process.pid, "SIGKILL");
    return written;
  };`;

describe.skipIf(!NATS)("when things fail", () => {
  test("three workers run 300 jobs while the coordinator, a worker and the server are killed and a link is cut", {
    timeout: 240_000,
  }, async () => {
    const script =
      'n=$(cat); echo "$HERDBOOK_JOB_ID" >> starts; seq "$n" 2000; while [ -e hold ]; do touch "held.$HERDBOOK_JOB_ID"; sleep 0.02; done; sleep 0.05; echo "end $n"; exit $((n % 7 == 0))';
    const agents = [{ name: "a", command: ["sh", "-c", script], instances: { max_concurrent: 300 } }];
    const { head, coordinator, server, join, statusOf } = await cluster(agents, { settings });
    const link = await cable(server.port);
    const manager = await head.manager();
    const numbers = new Map();
    for (let number = 1; number <= 300; number++)
      numbers.set((await manager.trigger("a", undefined, { prompt: String(number) })).jobId, number);
    const boxes = await Promise.all([join("one"), join("two"), join("three", { port: link.port })]);
    const progress = (count) =>
      expect
        .poll(() => head.events("job.ended").length, { timeout: 100_000, interval: 100 })
        .toBeGreaterThanOrEqual(count);

    // With both of its slots held, a worker is starting no job.
    const whileHolding = async (box, fail) => {
      box.write("hold");
      await expect.poll(() => readdirSync(box.dir).filter((name) => name.startsWith("held.")).length).toBe(2);
      await fail();
      rmSync(box.path("hold"));
    };

    await progress(20);
    await kill(coordinator);
    await head.supervise();
    await progress(60);
    await whileHolding(boxes[0], () => kill(boxes[0].child));
    await boxes[0].work("one");
    await progress(100);
    await server.kill();
    await server.start();
    await progress(150);
    await whileHolding(boxes[2], () => (link.isCut = true));
    await expect.poll(() => statusOf("three")).toBe("unreachable");
    link.isCut = false;
    await progress(300);

    const ends = head.events("job.ended");
    expect(boxes.flatMap((box) => box.lines("starts")).sort()).toEqual(ends.map(({ jobId }) => jobId).sort());
    const lines = (from) => Array.from({ length: 2001 - from }, (_, index) => `${from + index}\n`).join("");
    for (const { jobId, status, worker } of ends) {
      const number = numbers.get(jobId);
      expect([status, head.read(`.herdctl/jobs/${jobId}/stdout`)]).toEqual([
        number % 7 ? "completed" : "failed",
        `${lines(number)}end ${number}\n`,
      ]);
      expect(boxes[["one", "two", "three"].indexOf(worker)].lines("starts")).toContain(jobId);
    }
    expect([ends.length, (await head.cli("replay")).exitCode]).toEqual([300, 0]);
  });

  test("a worker that is killed between a job's record and its gate reports that the job never ran", async () => {
    const { head, config, server } = await cluster([{ name: "a", command: ["touch", "ran"] }]);
    const box = machine(config, server.port);
    box.write("die.cjs", DIES_AFTER_RECORDING_A_START);
    const doomed = box.cli("worker --name w", {
      env: { ...box.env, NODE_OPTIONS: `--require=${box.path("die.cjs")}` },
    });
    await head.cli("trigger a --detach");
    expect((await doomed).signal).toBe("SIGKILL");
    await box.work("w");
    expect(await head.event("job.ended")).toMatchObject({
      reason: "not_started",
      worker: "w",
      error: "The process that was starting it stopped first, so its program never ran",
    });
    expect([box.exists("ran"), head.events("job.assigned").length]).toEqual([false, 1]);
  });

  test("a worker goes on checking in after its ledger could not be read for a while", async () => {
    const { head, config, server } = await cluster([{ name: "a", command: ["true"] }]);
    const box = machine(config, server.port);
    const [store, errors] = [new FleetStore(systemHost, box.stateDir, "test"), []];
    store.prepare();
    const watcher = new Watcher(store, (error) => errors.push(error));
    const fleet = new Fleet(store, watcher, await loadFleet(box.dir, box.env, []), box.env);
    const worker = new Worker(fleet, { name: "w", labels: [], slots: 1, tell() {} });
    const running = worker.run();
    onTestFinished(() => {
      worker.quit();
      return running;
    });
    await head.event("worker.joined");

    const read = vi.spyOn(store.ledger, "read").mockImplementation(() => {
      throw new Error("EMFILE");
    });
    // Its supervisor tells of the fault once, and each check-in that meets it tells of it again.
    await expect.poll(() => errors.length).toBeGreaterThanOrEqual(3);
    read.mockRestore();
    worker.drain();
    expect(await head.event("worker.joined", 1)).toMatchObject({ isDraining: true });
  });

  async function silenced() {
    const hooks = { after_run: [{ type: "shell", command: "echo ran >> hooked" }] };
    const parts = await cluster([{ name: "a", command: HELD, retry: { max_attempts: 3 }, hooks }], { settings });
    const link = await cable(parts.server.port);
    const box = await parts.join("w", { port: link.port });
    const { job } = await parts.head.json("trigger a --detach");
    await expect.poll(() => box.exists("starts")).toBe(true);
    link.isCut = true;
    await parts.head.event("worker.left");
    return { ...parts, link, box, jobId: job.id };
  }

  test("a silent worker's job is unreachable, keeps its slot, and ends as it really did", async () => {
    const { head, link, box, jobId, join } = await silenced();
    const spare = await join("spare");
    expect((await head.json(`job ${jobId}`)).job).toMatchObject({ status: "running", remoteState: "unreachable" });
    expect((await head.json("trigger a")).error.code).toBe("CONCURRENCY_LIMIT");
    for (const command of ["status", "doctor", `why ${jobId}`])
      expect((await head.cli(command)).stdout).toContain("unreachable");
    box.write("go");
    link.isCut = false;
    expect(await head.event("job.ended")).toMatchObject({ status: "completed" });
    expect([head.read(`.herdctl/jobs/${jobId}/stdout`), spare.exists("starts")]).toEqual([
      "waiting\nreleased\n",
      false,
    ]);
  });

  test("an operator can declare it lost. It is stopped when its worker is back, and that is recorded", async () => {
    const { head, link, box, jobId } = await silenced();
    expect((await head.cli(`cancel ${jobId}`)).stderr).toContain("cancel --force");
    expect((await head.cli(`cancel ${jobId} --force`)).stdout).toContain("recorded as lost");
    link.isCut = false;
    expect(await head.event("job.reported")).toMatchObject({ status: "cancelled" });
    expect((await head.json(`job ${jobId}`)).job).toMatchObject({ exitReason: "lost" });
    expect([box.lines("starts").length, head.events("job.started").length]).toEqual([1, 1]);
    expect([box.lines("hooked"), head.events("hook.ended")]).toMatchObject([["ran"], [{ status: "skipped" }]]);
  });

  test("a forgotten worker that returns stops the job that was given up", async () => {
    const { head, link, box } = await silenced();
    await head.cli("workers forget w");
    link.isCut = false;
    await expect.poll(() => box.child.seen).toMatch(/job-\S+ cancelled/);
  });

  test("stop leaves a queued job for the next start, which no process waits for meanwhile", async () => {
    const { head, coordinator, join } = await cluster([
      { name: "a", command: ["true"], schedules: { s: { interval: "1h" } }, instances: { max_concurrent: 2 } },
    ]);
    await head.event("job.started");
    await head.cli("trigger a --detach");
    await head.cli("stop --timeout 600");
    await coordinator;
    await head.supervise();
    await join("w");
    await head.event("job.ended", 1);
    expect([head.events("job.ended"), head.events("job.adopted")]).toMatchObject([
      [{ status: "completed" }, { status: "completed" }],
      [],
    ]);
  });

  test("a queued job follows its agent's corrected labels, and nothing is left waiting when the cluster is removed", async () => {
    const agent = (name, label) => ({ name, command: ["true"], runs_on: [label] });
    const { head, join, statusOf } = await cluster([agent("a", "linx"), agent("b", "none")]);
    await join("w", { flags: "--labels linux" }).then((box) =>
      box.write("herdctl.yaml", configOf([agent("a", "linux")])),
    );
    for (const name of "ab") await head.cli(`trigger ${name} --detach`);
    head.write("herdctl.yaml", configOf([agent("a", "linux"), agent("b", "none")]));
    await head.cli("reload");
    expect(await head.event("job.ended")).toMatchObject({ agent: "a", status: "completed" });
    head.write("herdctl.yaml", { agents: [{ name: "b", command: ["true"] }] });
    await head.cli("reload");
    expect([(await head.event("job.ended", 1)).reason, await statusOf("w")]).toEqual(["not_started", "unreachable"]);
  });

  test("an outage is one fault in status, whatever the number of addresses", async () => {
    const servers = [await natsServer(), await natsServer()];
    for (const server of servers) await server.kill();
    const url = servers.map(({ port }) => `nats://127.0.0.1:${port}`);
    const head = machine(configOf([{ name: "a", command: ["true"] }], { url }), 0);
    await head.supervise();
    await head.event("cluster.link_changed");
    expect((await head.cli("status")).stdout).toMatch(
      new RegExp(`${servers[0].port} cannot be used.*${servers[1].port} cannot be used`),
    );
    await servers[1].start();
    expect((await head.event("cluster.link_changed", 1)).fault).toBeUndefined();
  });

  test("a worker does not serve another fleet that takes its coordinator's place", async () => {
    const { coordinator, join, config, server } = await cluster([{ name: "a", command: ["true"] }]);
    const box = await join("w");
    await kill(coordinator);
    const other = machine(config, server.port);
    await other.supervise();
    await expect.poll(() => box.child.seen).toContain("of another fleet");
    expect(other.events("worker.joined")).toEqual([]);
  });

  test("a worker that has lost its state cannot pass for the old one until that is forgotten", async () => {
    const { head, link, box, jobId } = await silenced();
    await kill(box.child);
    rmSync(box.path(".herdctl"), { recursive: true });
    link.isCut = false;
    expect((await box.cli("worker --name w")).stderr).toContain("herdbook workers forget w");
    expect(await head.json("workers forget w")).toMatchObject({ jobIds: [jobId] });
    await box.work("w");
    expect([head.events("job.ended")[0].reason, box.lines("starts").length]).toEqual(["lost", 1]);
  });

  test("a claim whose answer is lost is given back, and the job then runs once", async () => {
    const { head, server, join } = await cluster([{ name: "a", command: ["sh", "-c", "echo run >> starts"] }]);
    const link = await cable(server.port);
    const box = await join("w", { port: link.port });
    link.swallows = (bytes) => bytes.includes('"isGranted":true') && head.events("job.assigned").length === 1;
    expect((await head.cli("trigger a")).exitCode).toBe(0);
    expect([head.events("job.returned").length, box.lines("starts")]).toEqual([1, ["run"]]);
  });

  test("a job that is given back after it was cancelled ends, and never runs", async () => {
    const { head, server, join } = await cluster([{ name: "a", command: ["touch", "ran"] }]);
    const link = await cable(server.port);
    const box = await join("w", { port: link.port });
    link.swallows = (bytes) => (link.isCut ||= bytes.includes('"isGranted":true'));
    await head.cli("trigger a --detach");
    const cancel = head.cli(`cancel ${(await head.event("job.assigned")).jobId}`);
    await head.event("job.stop_requested");
    await kill(cancel);
    await expect.poll(() => link.isCut).toBe(true);
    link.isCut = false;
    expect([(await head.event("job.ended")).status, head.events("job.returned").length, box.exists("ran")]).toEqual([
      "cancelled",
      1,
      false,
    ]);
  });

  test("a repair ends the jobs whose claims may have been lost, so that none runs again", async () => {
    const { head, coordinator, join } = await cluster([
      { name: "a", command: HELD, schedules: { s: { interval: "1h" } } },
    ]);
    const box = await join("w");
    await expect.poll(() => box.exists("starts")).toBe(true);
    await kill(coordinator);
    head.write(".herdctl/ledger.jsonl", head.read(".herdctl/ledger.jsonl").replace("job.assigned", "job.damaged!"));
    expect((await head.cli("doctor --repair")).stdout).toContain("a barrier recorded");
    expect(head.events("job.ended")).toMatchObject([{ reason: "lost" }]);
  });

  test.each([
    ["before", "webhooks.opened", "not_started", "accepted"],
    ["after", "job.waiting", "lost", "duplicate"],
  ])(
    "a repair frees a queued job's delivery only if no claim can be missing: damage %s its start",
    async (_, type, reason, again) => {
      const server = await natsServer();
      const agents = [{ name: "a", command: ["true"], schedules: { push: { type: "webhook" } } }];
      const config = { ...configOf(agents), webhooks: { enabled: true, port: 0 } };
      const head = machine(config, server.port, { HERDBOOK_WEBHOOK_SECRET: "secret" });
      const deliver = async () => {
        const signature = `sha256=${createHmac("sha256", "secret").update("{}").digest("hex")}`;
        const headers = { "x-github-delivery": "d-1", "x-hub-signature-256": signature };
        const { url } = head.events("webhooks.opened").at(-1);
        return (await (await fetch(`${url}/a/push`, { method: "POST", body: "{}", headers })).json()).status;
      };
      const { child } = await head.supervise();
      await deliver();
      await head.event("job.waiting");
      await kill(child);
      head.write(".herdctl/ledger.jsonl", head.read(".herdctl/ledger.jsonl").replace(type, "damaged"));
      await head.cli("doctor --repair");
      await head.supervise();
      expect([head.events("job.ended"), await deliver()]).toMatchObject([[{ reason }], again]);
    },
  );
});
