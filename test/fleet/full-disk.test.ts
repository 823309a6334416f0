import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync, statSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { project } from "../support/repositories.js";
import { isAlive, sandbox } from "../support/sandbox.js";

const mayMount =
  process.platform === "linux" && process.getuid() === 0 && spawnSync("unshare", ["-m", "true"]).status === 0;
const sleeper = (name, more = {}) => ({
  name,
  command: ["sh", "-c", `echo $$ > ${name}.pid; exec sleep 600`],
  ...more,
});
const daily = { schedules: { s: { interval: "1d" } } };

/** A real file system of 8 MB and 200 inodes. */
function mountSmallDisk(mountPoint) {
  mkdirSync(mountPoint);
  const options = "size=8m,nr_inodes=200,mode=700";
  expect(spawnSync("mount", ["-t", "tmpfs", "-o", options, "tmpfs", mountPoint]).status).toBe(0);
  onTestFinished(() => spawnSync("umount", ["-l", mountPoint]));
}

/** Its state directory is on a small disk. */
function onSmallDisk(agents) {
  const box = sandbox({ agents });
  mountSmallDisk(box.stateDir);
  return Object.assign(box, {
    async pidOf(name) {
      await expect.poll(() => box.lines(`${name}.pid`)).toHaveLength(1);
      return Number(box.read(`${name}.pid`));
    },
    /** With nothing in reserve, and none left in the ledger's last block. */
    fill() {
      rmSync(box.path(".herdctl/cache/reserve"), { recursive: true, force: true });
      const ledger = box.path(".herdctl/ledger.jsonl");
      appendFileSync(ledger, " ".repeat(4096 - (statSync(ledger).size % 4096)));
      spawnSync("sh", ["-c", "cat /dev/zero >> .herdctl/filler"], { cwd: box.dir });
    },
    makeRoom: () => rmSync(box.path(".herdctl/filler")),
    reasons: () => Object.fromEntries(box.events("job.ended").map(({ agent, reason }) => [agent, reason])),
  });
}

describe.skipIf(!mayMount)("on a full disk", () => {
  test("a timeout, a cancel and a stop take effect, and are recorded once there is room", async () => {
    const box = onSmallDisk([
      sleeper("slow", { timeout: "4s", ...daily }),
      sleeper("hung", daily),
      sleeper("last", daily),
    ]);
    const { child } = await box.supervise();
    const [slow, hung, last] = [await box.pidOf("slow"), await box.pidOf("hung"), await box.pidOf("last")];
    const { jobId } = box.events("job.started").find(({ agent }) => agent === "hung");
    box.fill();

    expect(await box.json(`cancel ${jobId}`)).toMatchObject({ terminationType: "graceful", unrecorded: true });
    expect(isAlive(hung)).toBe(false);
    await expect.poll(() => isAlive(slow)).toBe(false);
    expect(await box.cli("stop --timeout 0")).toMatchObject({ exitCode: 0 });
    expect(await child).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("The disk is full") });
    expect(isAlive(last)).toBe(false);
    expect((await box.cli("status")).stdout).toMatch(/is stopped.* 0 jobs running/);
    expect(box.reasons()).toEqual({});

    box.makeRoom();
    await expect.poll(box.reasons).toEqual({ slow: "timeout", hung: "cancelled", last: "cancelled" });
    expect(await box.event("supervisor.stopped")).toMatchObject({ reason: "stopped" });
    expect((await box.cli("doctor")).stdout).toMatch(/pass +fleet_integrity|fleet_integrity +pass/);
  });

  test("a job whose watcher has died is still timed out", async () => {
    const box = onSmallDisk([sleeper("slow", { timeout: "4s" })]);
    const trigger = box.cli("trigger slow");
    const slow = await box.pidOf("slow");
    await box.supervise();
    box.fill();
    trigger.kill("SIGKILL");
    await expect.poll(() => isAlive(slow)).toBe(false);
    box.makeRoom();
    await expect.poll(box.reasons).toEqual({ slow: "timeout" });
  });

  test("a job that fills it has its end recorded and its hook run, and prune then frees the room", async () => {
    const hooks = { on_error: [{ type: "shell", command: "touch told" }] };
    const box = onSmallDisk([{ name: "loud", command: ["yes"], hooks }]);
    expect((await box.json("trigger loud")).job.status).toBe("failed");
    expect(box.exists("told")).toBe(true);
    box.fill();
    await expect.poll(async () => (await box.json("prune --older-than 1s")).bytes).toBeGreaterThan(7e6);
    expect(box.events("output.pruned")).toHaveLength(1);
  });

  test("no job starts while it is nearly full, and what was due starts afterwards", async () => {
    const box = onSmallDisk([{ name: "a", command: ["true"], ...daily }]);
    box.write(".herdctl/filler", Buffer.alloc(7.7e6));
    expect((await box.cli("trigger a")).stderr).toMatch(/No job can start: the disk of .* has under 1 MB free/);
    await box.supervise();
    expect(await box.event("schedule.skipped")).toMatchObject({ reason: "disk_full" });
    for (const asked of ["status", "why a/s"])
      expect((await box.cli(asked)).stdout).toContain("a/s waits, since the disk");
    expect(box.events("job.started")).toEqual([]);
    box.makeRoom();
    expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
  });

  test("only an agent that takes no lease may start in a working directory that is full", async () => {
    const agent = { command: ["true"], working_directory: "small" };
    const box = sandbox({
      agents: [
        { name: "writer", ...agent },
        { name: "reader", ...agent, workspace_claim: "off" },
      ],
    });
    mountSmallDisk(box.path("small"));
    box.write("small/filler", Buffer.alloc(7.7e6));
    expect((await box.json("trigger writer")).error.code).toBe("DISK_FULL");
    expect((await box.json("trigger reader")).job.status).toBe("completed");
  });

  test("no job starts while it is out of inodes, and doctor says so", async () => {
    const box = onSmallDisk([{ name: "a", command: ["true"] }]);
    await box.cli("trigger a");
    spawnSync("sh", ["-c", "seq 200 | xargs touch"], { cwd: box.stateDir });
    for (const command of ["trigger a", "doctor"]) {
      const { stdout, stderr } = await box.cli(command);
      expect(stdout + stderr).toMatch(/No job can start: the disk of .* has under 20 inodes free/);
    }
  });

  test("what is due waits, and does not fail, while only HERDBOOK_HOME is full", async () => {
    const box = sandbox({ agents: [{ name: "a", command: ["true"], workspace_claim: "shared", ...daily }] });
    box.env.HERDBOOK_HOME = box.path("small");
    mountSmallDisk(box.path("small"));
    spawnSync("sh", ["-c", "cat /dev/zero > small/filler"], { cwd: box.dir });
    await box.supervise();
    expect(await box.event("schedule.skipped")).toMatchObject({ reason: "disk_full" });
    rmSync(box.path("small/filler"));
    expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
  });

  test("state that HERDBOOK_HOME has no room for stays in its repository until it has", async () => {
    const box = project({ agents: [{ name: "a", command: ["seq", "2000000"] }] }, { isRepository: false });
    box.env.HERDBOOK_HOME = box.path("small");
    mountSmallDisk(box.path("small"));
    await box.cli("trigger a -q");
    box.git("init -q");
    expect((await box.cli("doctor")).stdout).toContain(`${box.path("small")} has no room for it`);
    await expect.poll(async () => (await box.json("prune --older-than 1s")).bytes).toBeGreaterThan(8e6);
    expect((await box.cli("doctor")).stdout).toContain(`a link to ${box.path("small")}`);
  });
});

describe("max_output", () => {
  test.each([
    ["prints without end", "yes"],
    ["ignores a closed pipe", "trap '' PIPE; while :; do seq 100000; done"],
    ["splits it between its streams", "head -c 600000 /dev/zero; head -c 600000 /dev/zero >&2; exec sleep 600"],
  ])("stops a job that %s", async (_, script) => {
    const box = sandbox({ agents: [{ name: "a", command: ["sh", "-c", script], max_output: "1MB" }] });
    const { job } = await box.json("trigger a");
    expect(job).toMatchObject({ status: "failed", error: expect.stringContaining("max_output of 1 MB") });
    expect(statSync(box.path(`.herdctl/jobs/${job.id}/stdout`)).size).toBeLessThan(2.1e6);
  });

  test("is 2 GB unless the config says otherwise, and must be a size", async () => {
    const box = sandbox({ agents: [{ name: "a", command: ["true"] }] });
    await box.cli("trigger a");
    expect(box.events("job.started")).toMatchObject([{ maxOutputBytes: 2e9 }]);
    box.write("herdctl.yaml", { agents: [{ name: "a", command: ["true"], max_output: 100 }] });
    expect((await box.cli("config validate")).stderr).toContain("expected a size, such as 500MB");
  });
});
