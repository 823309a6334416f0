import { describe, expect, test } from "vitest";
import { WorkspaceOccupiedError } from "../../src/index.js";
import { withFleet } from "../support/occupancy.js";
import { HELD, isAlive, record, sandbox } from "../support/sandbox.js";

describe("fleet run", () => {
  const held = (name) => [
    "sh",
    "-c",
    `echo $$ > ${name}.pid; until [ -e ${name}.go ] || [ ! -e ${name}.pid ]; do sleep 0.02; done`,
  ];
  async function lane(box, name, flags) {
    const child = box.fleet(["run", "bin", ...flags.split(" "), "--", ...held(name)]);
    await expect.poll(() => box.lines(`bin/${name}.pid`)).toHaveLength(1);
    return { child, pid: Number(box.read(`bin/${name}.pid`)), finish: () => box.write(`bin/${name}.go`) };
  }

  test("runs the command there with its input, arguments and party, and exits with its status", async () => {
    const box = withFleet();
    const command = ["sh", "-c", 'echo "$PWD $FLEET_OWNER $(cat) $1"; exit 7', "sh", "--json $x"];
    const { stdout, exitCode } = await box.fleet(["run", "bin", "--owner", "a", "--group", "g", "--", ...command], {
      input: "typed",
    });
    expect([stdout, exitCode]).toEqual([`${box.path("bin")} g typed --json $x`, 7]);
    expect(await box.status()).toMatchObject({ claims: [], historical_counts: [{ status: "failed", count: 1 }] });
    expect(JSON.stringify(box.claimEvents())).not.toContain("$x");
  });

  test("lanes of one group are coordinated, and one's end does not free the other's lease", async () => {
    const box = withFleet();
    const lanes = [await lane(box, "one", "--owner a --group g"), await lane(box, "two", "--owner b --group g")];
    expect(await box.status()).toMatchObject({ workspaces: [{ state: "coordinated" }], collisions: [] });
    lanes[0].finish();
    await lanes[0].child;
    expect((await box.fleet("run bin --owner c -- touch ran")).exitCode).toBe(4);
    expect(box.exists("bin/ran")).toBe(false);
    const waiting = box.fleet("run bin --owner c --wait 10m -- touch ran");
    await expect.poll(() => waiting.seen).toContain("Waiting");
    lanes[1].finish();
    expect([(await waiting).exitCode, box.exists("bin/ran")]).toEqual([0, true]);
  });

  test.each([
    ["SIGTERM", 143],
    ["SIGINT", 130],
    ["SIGHUP", 129],
  ])("%s reaches the command", async (signal, exitCode) => {
    const box = withFleet();
    const { child, pid } = await lane(box, "one", "--owner a");
    child.kill(signal);
    expect([(await child).exitCode, isAlive(pid), (await box.status()).claims]).toEqual([exitCode, false, []]);
  });

  test("a lane may claim under its own name", async () => {
    const box = withFleet();
    const claimed = await box.fleet("run bin --owner lane --group team -- fleet --json claim . --owner lane");
    expect(JSON.parse(claimed.stdout).data.claim).toMatchObject({ owner: "lane", party: "team" });
    expect((await box.ask("claim bin --owner lane")).data.renewed).toBe(true);
  });

  test("killed outright, it is stalled, and its lease holds for as long as its command lives", async () => {
    const box = withFleet();
    const { child, pid, finish } = await lane(box, "one", "--owner a");
    child.kill("SIGKILL");
    await expect.poll(async () => (await box.status()).stalled_workflows).toMatchObject([{ source: "fleet" }]);
    expect(await box.ask("claim bin --owner b")).toMatchObject({ exitCode: 4, error: { claims: [{ pid }] } });
    finish();
    await expect.poll(async () => (await box.ask("repo bin --for b")).exitCode).toBe(0);
    await box.ask("claims --sweep");
    expect(await box.status()).toMatchObject({ stalled_workflows: [], historical_records: [{ status: "lost" }] });
  });
});

describe("jobs", () => {
  function fleetOf(...agents) {
    const box = withFleet(
      sandbox({ agents: agents.map((agent) => ({ command: HELD, working_directory: "repo", ...agent })) }),
    );
    box.repository("repo");
    return box;
  }

  test("one fleet's jobs share a workspace, keep others out while they live, and carry their id into the claims ledger", async () => {
    const box = fleetOf({ name: "a" }, { name: "b" });
    const manager = await box.manager();
    const jobs = [await manager.trigger("a"), await manager.trigger("b")];
    expect(await box.status()).toMatchObject({
      workspaces: [{ state: "coordinated" }],
      claims: jobs.map(({ jobId }) => ({ kind: "job", job_id: jobId })),
    });
    expect((await box.ask("claim repo --owner x")).exitCode).toBe(4);
    box.write("repo/go");
    for (const { jobId } of jobs) await manager.getJobFinalOutput(jobId);
    expect((await box.ask("claims")).data.claims).toEqual([]);
  });

  test("a job whose wrapper is killed keeps its lease for as long as its program lives", async () => {
    const box = fleetOf({ name: "a" });
    const manager = await box.manager();
    const { jobId } = await manager.trigger("a");
    await expect.poll(() => box.exists("repo/starts")).toBe(true);
    const { pid } = (await box.event("job.started")).process;
    process.kill(pid, "SIGKILL");
    await expect.poll(() => isAlive(pid)).toBe(false);
    expect((await box.ask("claim repo --owner x")).exitCode).toBe(4);
    box.write("repo/go");
    await manager.getJobFinalOutput(jobId);
    expect((await box.ask("claim repo --owner x")).exitCode).toBe(0);
  });

  test("a folder in a home that is a repository is not the home directory", async () => {
    const box = fleetOf({ name: "a", working_directory: "~/notes" });
    box.repository("home");
    box.write("home/notes/file");
    await box.claimAs("x", "home/notes");
    expect((await box.cli("trigger a")).exitCode).toBe(3);
  });

  test("two fleets of one name are two parties", async () => {
    const box = fleetOf({ name: "a" });
    await (await box.manager()).trigger("a");
    const other = await box.manager({ stateDir: box.path("other") });
    await expect(other.trigger("a")).rejects.toThrow(WorkspaceOccupiedError);
  });

  test("exclusive keeps out the fleet's own jobs, in either order", async () => {
    const box = fleetOf({ name: "a" }, { name: "alone", workspace_claim: "exclusive" });
    const manager = await box.manager();
    for (const [first, second] of [
      ["a", "alone"],
      ["alone", "a"],
    ]) {
      const { jobId } = await manager.trigger(first);
      await expect(manager.trigger(second)).rejects.toThrow(jobId);
      await manager.cancelJob(jobId);
    }
  });

  test("a job takes no lease with `off` or in the home directory, and takes one where no directory was named", async () => {
    const box = fleetOf(
      { name: "reader", workspace_claim: "off" },
      { name: "homely", working_directory: "~" },
      { name: "anywhere", working_directory: undefined },
    );
    await box.claimAs("x", ".");
    const manager = await box.manager();
    for (const name of ["reader", "homely"]) await manager.trigger(name);
    expect((await box.ask("claims")).data.claims).toMatchObject([{ owner: "x" }]);
    await expect(manager.trigger("anywhere")).rejects.toThrow('"x"');
    await expect(
      manager.trigger("anywhere", undefined, { workingDirectory: box.path("repo"), bypassConcurrencyLimit: true }),
    ).rejects.toThrow('"x"');
  });

  test("against another's claim a trigger exits 3, and a schedule is skipped once and then runs", async () => {
    const box = fleetOf({ name: "a", command: ["true"], schedules: { s: { interval: "1h" } } });
    await box.claimAs("x", "repo");
    expect(await box.cli("trigger a")).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining('claimed by "x"'),
    });
    const manager = await box.manager({ checkInterval: 10 });
    const skips = record(manager, "schedule:skipped");
    await manager.start();
    await expect.poll(async () => (await manager.getFleetStatus()).scheduler.checkCount).toBeGreaterThan(5);
    expect(box.events("job.started")).toEqual([]);
    await box.ask("release repo --owner x");
    expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
    expect(skips).toMatchObject([["schedule:skipped", { reason: "workspace_occupied" }]]);
  });

  test("a job's own fleet commands act for its party", async () => {
    const box = fleetOf({ name: "a", command: ["fleet", "repo", "."] });
    expect(await box.cli("trigger a")).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('safe for "herdbook:'),
    });
  });
});
