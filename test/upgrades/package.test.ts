import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { copiedScript } from "../../src/adapters/program/build-copy.js";
import { herdbookHome } from "../../src/config/home.js";
import { configOf, machine, NATS, natsServer } from "../cluster/support.js";
import { computer, herdrComputer, shell } from "../support/computer.js";
import { HERDR_SCHEMA } from "../support/fake-herdr.js";
import { HELD, sandbox } from "../support/sandbox.js";
import { mockService } from "../support/services.js";
import { announced } from "../web/dashboard.js";
import { installPackage, remove, start } from "./support.js";

/** What can become of the package under a running process. No file of the other build would work with this one. */
const FATES = {
  removed: (box) => remove(box, "pkg"),
  "overwritten by another build": (box) => {
    for (const name of fs.readdirSync(box.path("pkg/dist/bin"))) box.write(`pkg/dist/bin/${name}`, "process.exit(9)");
  },
};

const seen = (child, text) => expect.poll(() => child.seen).toContain(text);

async function withHooks(agent) {
  const service = await mockService();
  const after_run = [
    { type: "webhook", url: service.url },
    { type: "shell", command: "echo $HERDBOOK_EVENT >> hooked" },
  ];
  const box = sandbox({ agents: [{ name: "a", command: HELD, hooks: { after_run }, ...agent }] });
  const hooksRanFor = async (event) => {
    await expect.poll(() => box.lines("hooked")).toEqual([event]);
    expect(service.requests.map(({ body }) => body.event)).toEqual([event]);
  };
  return { box, hooksRanFor, herdbook: join(installPackage(box), "herdbook.cjs") };
}

describe.each(Object.entries(FATES))("when its package is %s", (_, befall) => {
  test("a supervisor starts a job, times it out, runs its hooks and stops", async () => {
    const schedules = { s: { interval: "1d", enabled: false } };
    const { box, hooksRanFor, herdbook } = await withHooks({ timeout: "1s", schedules });
    const supervisor = box.run(herdbook, "start");
    await seen(supervisor, "Started ");
    befall(box);
    await box.cli("schedules enable a/s");
    await hooksRanFor("timeout");
    await box.cli("stop");
    expect((await supervisor).exitCode).toBe(0);
  });

  test("a supervisor hands its job to a detached watcher, which cancels it and runs the hooks", async () => {
    const { box, hooksRanFor, herdbook } = await withHooks({ schedules: { s: { interval: "1d" } } });
    const supervisor = box.run(herdbook, "start --keep-jobs");
    await box.event("job.started");
    befall(box);
    supervisor.kill("SIGTERM");
    expect((await supervisor).exitCode).toBe(0);
    const { watcher } = await box.event("job.adopted");
    await box.cli(`cancel ${box.events("job.started")[0].jobId} --yes`);
    await hooksRanFor("cancelled");
    expect(box.events("job.adopted").map((event) => event.watcher)).toEqual([watcher]);
  });

  test("a foreground trigger cancels its job on Ctrl-C, and runs the hooks", async () => {
    const { box, hooksRanFor, herdbook } = await withHooks({});
    const trigger = box.run(herdbook, "trigger a");
    await seen(trigger, "waiting");
    befall(box);
    trigger.kill("SIGINT");
    await hooksRanFor("cancelled");
  });

  test("a program that uses the library starts a job, and leaves it to a watcher", async () => {
    const { box, hooksRanFor } = await withHooks({ schedules: { s: { interval: "1d" } } });
    box.write(
      "program.mjs",
      `import { once } from "node:events";
      import { FleetManager } from "./pkg/dist/lib/index.js";
      const waiting = setInterval(() => {}, 1000);
      const told = once(process, "SIGUSR2");
      console.log("imported");
      await told;
      const manager = new FleetManager({ stateDir: ".herdctl" });
      await manager.initialize();
      await Promise.all([once(manager, "job:created"), manager.start()]);
      await manager.stop({ waitForJobs: false });
      clearInterval(waiting);`,
    );
    const program = box.run(box.path("program.mjs"), []);
    await seen(program, "imported");
    befall(box);
    program.kill("SIGUSR2");
    expect(await program).toMatchObject({ exitCode: 0 });
    box.write("go");
    await hooksRanFor("completed");
  });
});

describe("when its package is removed", () => {
  test("the dashboard serves its page, and starts a job", async () => {
    const { box, hooksRanFor, herdbook } = await withHooks({ command: ["true"] });
    const { origin, token } = await announced(box.run(herdbook, "web --port 0"));
    remove(box, "pkg");
    for (const name of ["", "app.js", "app.css"])
      expect((await fetch(`${origin}/${name}?token=${token}`)).status).toBe(200);
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", origin };
    const answer = await fetch(`${origin}/api/trigger`, { method: "POST", headers, body: '{"agent":"a"}' });
    expect(answer.status, await answer.text()).toBe(200);
    await hooksRanFor("completed");
  });

  test.skipIf(!NATS)("a worker takes a job, times it out and runs its hook", async () => {
    const hooks = { on_error: [{ type: "shell", command: "echo $HERDBOOK_EVENT >> hooked" }] };
    const [config, { port }] = [configOf([{ name: "a", command: HELD, timeout: "1s", hooks }]), await natsServer()];
    const [head, box] = [machine(config, port), machine(config, port)];
    await head.supervise();
    await seen(box.run(join(installPackage(box), "herdbook.cjs"), "worker --name w"), "Joined the fleet");
    remove(box, "pkg");
    await head.cli("trigger a --detach");
    await expect.poll(() => box.lines("hooked")).toEqual(["timeout"]);
  });

  test("a handler whose submitter is then killed is still timed out", async () => {
    const pc = computer({ tasks: { slow: shell("echo > runs; sleep 100", { timeout_seconds: 2 }) } });
    const script = join(installPackage(pc), "herdr-dispatch.cjs");
    const submitter = pc.run(script, "event submit --project site --task slow --event-id e --wait");
    await expect.poll(() => pc.exists("home/Work/site/runs")).toBe(true);
    remove(pc, "pkg");
    submitter.kill("SIGKILL");
    await expect.poll(() => JSON.stringify(pc.ledger())).toContain('"outcome":"timeout"');
  });

  test.skipIf(!HERDR_SCHEMA)("the dispatch daemon's prompts name a callback that works", async () => {
    const { pc, herdr, sent } = await herdrComputer();
    await seen(pc.run(join(installPackage(pc), "herdr-dispatch.cjs"), "daemon"), "listening");
    // A prompt that has been sent cannot be changed, so the daemon's first is answered before anything moves.
    await pc.logged("hop.accepted");
    remove(pc, "pkg");
    await pc.submit("e", "note", "");
    await expect.poll(async () => (await pc.event("e")).state).toBe("completed");
    expect(herdr.prompts.map(({ text }) => text).join()).toContain("/.local/state/herdbook/builds/");
    expect([pc.runs(), sent("consume").length]).toEqual([["e"], 1]);
  });
});

describe("the copies of builds", () => {
  const copies = join(herdbookHome(process.env), "builds");

  test("only the five that were used last are kept", () => {
    fs.rmSync(copies, { recursive: true, force: true });
    for (let age = 1; age <= 8; age++) {
      fs.mkdirSync(join(copies, `age-${age}`), { recursive: true });
      fs.utimesSync(join(copies, `age-${age}`), 100 - age, 100 - age);
    }
    const own = copiedScript("watcher").split("/").at(-2);
    expect(fs.readdirSync(copies).sort()).toEqual([own, "age-1", "age-2", "age-3", "age-4"].sort());
  });

  test("one that a power cut has emptied is written again", async () => {
    const folder = join(copiedScript("herdbook"), "..");
    for (const name of fs.readdirSync(folder)) fs.truncateSync(join(folder, name));
    expect((await start(sandbox(), [process.execPath, copiedScript("herdbook"), "--help"])).stdout).toContain("Usage:");
  });

  test("where none can be written, the watcher runs from the package", async () => {
    const { box, hooksRanFor } = await withHooks({});
    box.write("home/.local/state/herdbook/builds", "a file in the way");
    await box.cli("trigger a --detach");
    box.write("go");
    await hooksRanFor("completed");
  });
});
