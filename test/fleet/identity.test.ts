import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { project } from "../support/repositories.js";
import { HERDBOOK, isAlive, ROOT } from "../support/sandbox.js";

const say = (word) => ["sh", "-c", `echo ${word} | tee -a "$HOME/ran"`];
const daily = { s: { interval: "1d" } };
const CONFIG = {
  agents: [
    { name: "deploy", command: say("deploy"), schedules: daily },
    { name: "nightly", command: say("nightly"), schedules: daily },
    {
      name: "fixer",
      command: say("item"),
      work_source: { command: ["echo", '{"id":"T-1"}'] },
    },
  ],
};
const HELD = ["sh", "-c", 'echo "$$" > "$HOME/pid"; until [ -e "$HOME/go" ]; do sleep 0.02; done; echo released'];
const LAYOUTS = [
  ["in a repository", true],
  ["outside git", false],
];
const RECORDS = "home/.local/state/herdbook/fleets";

const remove = (box, name) => rmSync(box.path(name), { recursive: true, force: true });
const isLink = (box, name) => lstatSync(box.path(name)).isSymbolicLink();

/** Leaves a switch, a finished item and some output. Gives the item's job. */
async function work(box) {
  await box.cli("schedules disable deploy/s");
  return (await box.json("trigger fixer")).job.id;
}

async function expectRemembered(box, jobId, folder = "project") {
  const trigger = await box.cli("trigger fixer", folder);
  expect(trigger.stderr).toContain("nothing to do");
  expect((await box.cli("why deploy/s", folder)).stdout).toContain("It was disabled");
  expect(box.read(`${folder}/.herdctl/jobs/${jobId}/stdout`)).toBe("item\n");
}

/** As a version with no identity left it: a plain folder, and nothing under HERDBOOK_HOME. */
function forgetIdentity(box, home = box.path("home/.local/state/herdbook")) {
  remove(box, "project/.herdctl/identity.json");
  rmSync(join(home, "fleets"), { recursive: true, force: true });
}

function homeOnAnotherDisk() {
  const home = mkdtempSync("/dev/shm/herdbook-");
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  return home;
}
const hasOtherDisk = existsSync("/dev/shm") && statSync("/dev/shm").dev !== statSync(tmpdir()).dev;

describe("git", () => {
  test.each(["clean -ffdxq", "stash -aq"])("`git %s` loses nothing of a stopped fleet", async (words) => {
    const box = project(CONFIG);
    const jobId = await work(box);
    expect(box.git("status --porcelain")).toBe("");
    box.git(words);
    expect(box.exists("project/.herdctl")).toBe(false);
    await expectRemembered(box, jobId);
    expect(await box.cli("doctor")).toMatchObject({ exitCode: 0 });
  });

  test("a job that cleans its repository keeps its output and its supervisor, which makes the link again", async () => {
    const command = ["sh", "-c", "echo before; git clean -ffdxq; echo after"];
    const box = project({ agents: [{ name: "a", command, schedules: daily }] });
    const { child } = await box.supervise();
    await expect.poll(() => child.seen).toContain("completed");
    await expect.poll(() => box.exists("project/.herdctl/ledger.jsonl")).toBe(true);
    const [jobId] = readdirSync(box.path("project/.herdctl/jobs"));
    expect(box.read(`project/.herdctl/jobs/${jobId}/stdout`)).toBe("before\nafter\n");
    expect((await box.json("stop")).pid).toBe(child.pid);
  });

  test("a supervisor leaves a stashed link for `git stash pop` to bring back", async () => {
    const box = project(CONFIG);
    const manager = await box.manager({ configPath: box.path("project"), stateDir: box.path("project/.herdctl") });
    box.git("stash -aq");
    await manager.start();
    await expect.poll(() => box.lines("home/ran")).toHaveLength(2);
    box.git("stash pop -q");
    expect(box.read("project/.herdctl/ledger.jsonl")).toContain("schedule.fired");
  });

  test("the library's stateDir, a named --state and a link of the user's are all found again", async () => {
    const box = project(CONFIG);
    const options = { configPath: box.path("project"), stateDir: box.path("project/var/state") };
    await (await box.manager(options)).disableSchedule("deploy", "s");
    box.write("elsewhere/.keep");
    symlinkSync(box.path("elsewhere"), box.path("project/.herdctl"));
    await box.cli("schedules disable nightly/s");
    await box.cli("status");

    box.git("clean -ffdxq");
    expect((await (await box.manager(options)).getSchedule("deploy", "s")).status).toBe("disabled");
    expect((await box.cli("why deploy/s --state var/state")).stdout).toContain("It was disabled");
    expect((await box.cli("why nightly/s")).stdout).toContain("It was disabled");
    expect(realpathSync(box.path("project/.herdctl"))).toBe(box.path("elsewhere"));
  });

  test("commands that begin a fleet at the same time agree on one", async () => {
    const box = project({ agents: ["a", "b", "c", "d"].map((name) => ({ name, command: ["true"] })) });
    await Promise.all(["a", "b", "c", "d"].map((name) => box.cli(`trigger ${name}`)));
    expect((await box.json("jobs")).jobs.map(({ status }) => status)).toEqual(Array(4).fill("completed"));
    expect(readdirSync(box.path(RECORDS)).filter((name) => name.startsWith("fleet-"))).toHaveLength(1);
  });

  test("a fleet keeps its data when another checkout is copied over it, link and all", async () => {
    const box = project(CONFIG);
    await box.cli("trigger nightly");
    box.copy("project", "deployed");
    await box.cli("schedules disable deploy/s", "deployed");
    const jobId = (await box.json("trigger fixer", "deployed")).job.id;
    remove(box, "deployed/.herdctl");
    box.copy("project/.herdctl", "deployed/.herdctl");
    await expectRemembered(box, jobId, "deployed");
    expect((await box.json("jobs")).jobs).toHaveLength(1);
  });

  test("a folder that holds other files stays where it is, and doctor says so", async () => {
    const box = project(CONFIG);
    await box.cli("schedules disable deploy/s --state .");
    const { checks } = await box.json("doctor --state .");
    expect(checks.find(({ name }) => name === "state_location")).toMatchObject({
      status: "fail",
      detail: expect.stringContaining("it holds other files too"),
    });
    box.git("clean -ffdxq");
    expect((await box.cli("start --for 1s --state .")).stderr).toContain("it no longer has commit");
    expect(box.exists("home/ran")).toBe(false);
  });

  test("a link to data that is on another machine is named, and is followed once that is brought along", async () => {
    const box = project(CONFIG);
    const jobId = await work(box);
    box.move("home/.local/state/herdbook", "new-home");
    expect((await box.cli("status")).stderr).toMatch(/links to the fleet's data in .* which is gone/);
    box.env.HERDBOOK_HOME = box.path("new-home");
    await expectRemembered(box, jobId);
  });
});

describe("state from before there were identities", () => {
  async function earlierState(env = {}) {
    const box = project(CONFIG, { isRepository: false, env });
    const jobId = await work(box);
    forgetIdentity(box, env.HERDBOOK_HOME);
    box.git("init -q");
    box.git("add .");
    return { box, jobId };
  }

  test("the frozen ledger moves out of its repository unchanged", async () => {
    const box = project(CONFIG);
    box.write("project/.herdctl/.gitignore", "*\n");
    box.write("project/.herdctl/ledger.jsonl", readFileSync(join(ROOT, "fixtures/format-1/fleet.jsonl")));
    const before = box.read("project/.herdctl/ledger.jsonl");
    await box.cli("jobs");
    box.git("clean -ffdxq");
    expect((await box.json("jobs")).jobs.length).toBeGreaterThan(5);
    expect(box.read("project/.herdctl/ledger.jsonl").slice(0, before.length)).toBe(before);
  });

  test("an older backup is noticed before anything new has been committed", async () => {
    const box = project(CONFIG, { isRepository: false });
    await box.cli("trigger nightly");
    box.copy("project/.herdctl", "backup");
    await work(box);
    remove(box, "backup/identity.json");
    forgetIdentity(box);
    await box.cli("jobs");
    remove(box, "project/.herdctl");
    box.move("backup", "project/.herdctl");
    expect((await box.cli("trigger fixer")).stderr).toContain("older backup");
  });

  test("it moves from under a running job", async () => {
    const box = project({ agents: [{ name: "a", command: HELD }] }, { isRepository: false });
    const jobId = (await box.cli("trigger a --detach")).stdout;
    box.git("init -q");
    await box.cli("status");
    expect(isLink(box, "project/.herdctl")).toBe(true);
    box.write("home/go");
    await expect.poll(async () => (await box.json(`job ${jobId}`)).job.status).toBe("completed");
    expect(box.read(`project/.herdctl/jobs/${jobId}/stdout`)).toBe("released\n");
  });

  test.for(["the same disk", "another disk"])(
    "a move to %s that is killed at any step loses nothing",
    async (disk, { skip }) => {
      if (disk === "another disk" && !hasOtherDisk) skip();
      const { box, jobId } = await earlierState({
        HERDBOOK_HOME: disk === "another disk" ? homeOnAnotherDisk() : undefined,
      });
      const home = box.env.HERDBOOK_HOME ?? box.path("home/.local/state/herdbook");
      box.copy("project/.herdctl", "earlier");
      const ledger = box.read("earlier/ledger.jsonl");
      let step = 1;
      for (; ; step++) {
        const env = { ...box.env, DIE_AT_STEP: String(step), NODE_OPTIONS: `-r ${ROOT}/test/support/die-at-step.cjs` };
        const { signal } = await box.run(HERDBOOK, "jobs", { cwd: box.path("project"), env });
        // This spares the wait for a dead holder's lock to go stale.
        rmSync(join(home, "fleets.lock"), { recursive: true, force: true });
        await box.cli("jobs");
        expect(box.git("status --porcelain --ignored"), `step ${step}`).toBe("A  herdctl.yaml\n!! .herdctl\n");
        box.git("clean -ffdxq");
        await box.cli("jobs");
        expect(box.read("project/.herdctl/ledger.jsonl"), `step ${step}`).toBe(ledger);
        expect(box.read(`project/.herdctl/jobs/${jobId}/stdout`)).toBe("item\n");
        if (!signal) break;
        remove(box, "project/.herdctl");
        box.copy("earlier", "project/.herdctl");
        forgetIdentity(box, home);
      }
      expect(step).toBeGreaterThan(8);
    },
  );

  test.runIf(hasOtherDisk)("a move to another disk keeps its lock while a slow disk is synced", async () => {
    const home = homeOnAnotherDisk();
    const { box } = await earlierState({ HERDBOOK_HOME: home });
    box.write("slow/sync", '#!/bin/sh\ntouch "$HOME/syncing"; until [ -e "$HOME/go" ]; do sleep 0.02; done\n');
    chmodSync(box.path("slow/sync"), 0o755);
    box.env.PATH = `${box.path("slow")}:${box.env.PATH}`;
    const mover = box.cli("jobs");
    await expect.poll(() => box.exists("home/syncing")).toBe(true);
    const lockedAt = () => statSync(join(home, "fleets.lock")).mtimeMs;
    const first = lockedAt();
    await expect.poll(lockedAt).not.toBe(first);
    box.write("home/go");
    expect((await mover).exitCode).toBe(0);
    expect(isLink(box, "project/.herdctl")).toBe(true);
  });

  test.runIf(hasOtherDisk)("it is neither copied to another disk nor reset from under a worker", async () => {
    const env = { HERDBOOK_HOME: homeOnAnotherDisk() };
    const box = project({ agents: [{ name: "a", command: HELD, schedules: daily }] }, { isRepository: false, env });
    // A worker is the supervisor of this folder, which needs no server.
    const worker = box.cli("start --state .herdctl/workers/w");
    await expect.poll(() => box.lines("home/pid")).toHaveLength(1);
    box.git("init -q");
    expect((await box.cli("reset")).stderr).toContain("since the worker w (pid");
    expect(isLink(box, "project/.herdctl")).toBe(false);
    box.write("home/go");
    worker.kill("SIGTERM");
    await worker;
    await box.cli("jobs");
    expect(isLink(box, "project/.herdctl")).toBe(true);
  });

  test("a copy that was made then is still told from its original", async () => {
    const box = project({ agents: [{ name: "a", command: ["true"] }] }, { isRepository: false });
    const { child } = await box.supervise();
    forgetIdentity(box);
    box.copy("project", "copy");
    expect((await box.json("stop --force", "copy")).wasRunning).toBe(false);
    expect(isAlive(child.pid)).toBe(true);
  });
});

describe.each(LAYOUTS)("a fleet %s", (_, isRepository) => {
  test("is never acted on by its copy, which has its history and none of its work", async () => {
    const hooks = { after_run: [{ type: "shell", command: 'pwd >> "$HOME/hooks"' }] };
    const agents = [
      ...CONFIG.agents.filter(({ name }) => name !== "nightly"),
      { name: "held", command: HELD, schedules: daily, hooks },
    ];
    const box = project({ agents }, { isRepository });
    const itemJob = await work(box);
    const { child } = await box.supervise();
    await expect.poll(() => box.lines("home/pid")).toHaveLength(1);
    const [{ id }] = (await box.json("jobs")).jobs;
    box.copy("project", "copy");

    expect((await box.json("stop --force", "copy")).wasRunning).toBe(false);
    expect((await box.json(`cancel ${id} --force`, "copy")).terminationType).toBe("already_stopped");
    expect([isAlive(child.pid), isAlive(Number(box.read("home/pid")))]).toEqual([true, true]);
    expect(box.exists(`copy/.herdctl/jobs/${id}/hooks.json`)).toBe(false);
    await expectRemembered(box, itemJob, "copy");

    box.write("home/go");
    await expect.poll(() => box.lines("home/hooks")).toEqual([box.path("project")]);
    // With only --state, too, the config and the directory are the copy's.
    await box.cli(`fork ${id} --state ${box.path("copy/.herdctl")}`, ".");
    expect(box.lines("home/hooks")).toEqual([box.path("project"), box.path("copy")]);
    expect((await box.json("jobs")).jobs.map(({ status }) => status)).toEqual(["completed", "completed"]);
  });

  test("with a damaged ledger is neither repaired nor reset by its copy", async () => {
    const box = project(CONFIG, { isRepository });
    await work(box);
    const damaged = box.read("project/.herdctl/ledger.jsonl").replace("nightly", "mightly");
    box.write("project/.herdctl/ledger.jsonl", damaged);
    box.copy("project", "copy");
    for (const remedy of ["doctor --repair", "reset"]) {
      const { exitCode, stderr } = await box.cli(remedy, "copy");
      // Outside git the copy has a ledger of its own to work on.
      if (isRepository) expect(stderr).toContain(`--repair\` in ${box.path("project")} first`);
      else expect(exitCode).toBe(0);
      expect(box.read("project/.herdctl/ledger.jsonl")).toBe(damaged);
    }
  });

  test("stays in its place when its folder is renamed and then copied back", async () => {
    const box = project(CONFIG, { isRepository });
    const jobId = await work(box);
    box.move("project", "set-aside");
    box.copy("set-aside", "project");
    const { child } = await box.supervise();
    expect((await box.json("stop --force", "set-aside")).wasRunning).toBe(false);
    await expectRemembered(box, jobId, "set-aside");
    expect((await box.json("stop")).pid).toBe(child.pid);
  });

  test("goes on as the same fleet when it is moved, and a new one can begin in its place", async () => {
    const box = project(CONFIG, { isRepository });
    const jobId = await work(box);
    const identity = JSON.parse(box.read("project/.herdctl/identity.json")).record;
    box.move("project", "moved");
    if (isRepository) box.git("clean -ffdxq", "moved");
    await expectRemembered(box, jobId, "moved");
    expect(JSON.parse(readFileSync(join(identity, "fleet.json"), "utf8"))).toMatchObject({
      location: box.path("moved/.herdctl"),
      configPath: box.path("moved/herdctl.yaml"),
    });
    box.write("project/herdctl.yaml", CONFIG);
    expect((await box.json("jobs")).jobs).toEqual([]);
    await box.cli(`fork ${jobId}`, "moved");
    expect(await box.json("history --type job.started -n 1", "moved")).toMatchObject({
      forkedFrom: jobId,
      cwd: box.path("moved"),
    });
  });

  test("notices an older backup, whose repair runs nothing again", async () => {
    const box = project(CONFIG, { isRepository });
    await box.cli("trigger nightly");
    box.copy("project/.herdctl", "backup", { follow: true });
    await work(box);
    await box.cli("start --for 1s");
    expect(box.lines("home/ran")).toEqual(["nightly", "item", "nightly"]);

    remove(box, "project/.herdctl");
    box.copy("backup", "project/.herdctl");
    expect(await box.cli("start --for 1s")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("older backup"),
    });
    expect((await box.cli("doctor")).exitCode).toBe(1);
    expect((await box.cli("doctor --repair")).stdout).toMatch(/stay so: deploy\/s.*\n.*frees them: T-1/);
    await box.cli("start --for 1s");
    expect((await box.cli("trigger fixer")).stderr).toContain("nothing to do");
    expect((await box.cli("why deploy/s")).stdout).toContain("It was disabled");
    expect(box.lines("home/ran")).toEqual(["nightly", "item", "nightly"]);

    await box.cli("items release T-1");
    expect((await box.json("trigger fixer")).job.status).toBe("completed");
  });

  test("runs no hook again for a job that was running when its backup was made", async () => {
    const hooks = { after_run: [{ type: "shell", command: 'echo hook >> "$HOME/hooks"' }] };
    const box = project({ agents: [{ name: "held", command: HELD, hooks }] }, { isRepository });
    const trigger = box.cli("trigger held");
    await expect.poll(() => box.lines("home/pid")).toHaveLength(1);
    box.copy("project/.herdctl", "backup", { follow: true });
    box.write("home/go");
    await trigger;

    // Twice, since the backup is also older than its own repair.
    for (const _ of [1, 2]) {
      remove(box, "project/.herdctl");
      box.copy("backup", "project/.herdctl");
      expect((await box.cli("jobs")).stderr).toContain("older backup");
      expect((await box.cli("doctor --repair")).stdout).toContain("hooks will not run");
    }
    await box.cli("start --for 1s");
    expect((await box.json("jobs")).jobs).toMatchObject([{ status: "failed", exitReason: "lost" }]);
    expect(box.lines("home/hooks")).toEqual(["hook"]);
  });

  test("starts afresh by `reset`, and not while it runs", async () => {
    const box = project(CONFIG, { isRepository });
    const jobId = await work(box);
    await box.supervise();
    expect((await box.cli("reset")).stderr).toContain("Nothing was reset, since its supervisor");
    await box.cli("stop");
    const { kept } = await box.json("reset");
    expect(readFileSync(join(kept, "jobs", jobId, "stdout"), "utf8")).toBe("item\n");
    expect((await box.json("jobs")).jobs).toEqual([]);
    expect((await box.json("trigger fixer")).job.status).toBe("completed");
    expect((await box.cli("doctor")).exitCode).toBe(0);
  });
});

test("a fleet can begin in an empty folder that was made for it", async () => {
  const box = project(CONFIG, { isRepository: false });
  mkdirSync(box.path("state"));
  for (const command of ["jobs", "trigger fixer"])
    expect(await box.cli(`${command} --state ../state`)).toMatchObject({ exitCode: 0 });
});

test.each(["reset", "doctor --repair"])(
  "a state directory that was deleted is noticed, and `%s` gets past it",
  async (remedy) => {
    const box = project(CONFIG, { isRepository: false });
    await work(box);
    remove(box, "project/.herdctl");
    expect(await box.cli("start --for 1s")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("herdbook reset"),
    });
    expect(box.exists("project/.herdctl")).toBe(false);
    await box.cli(remedy);
    expect((await box.cli("trigger fixer")).exitCode === 0).toBe(remedy === "reset");
    expect((await box.cli("why deploy/s")).stdout.includes("It was disabled")).toBe(remedy !== "reset");
  },
);
