import { appendFileSync, chmodSync, readdirSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadJsonCache, storeJsonCache } from "../../src/store/cache-file.js";
import { systemDisk } from "../../src/store/system-disk.js";
import { computer, STATE } from "../support/computer.js";
import { HELD } from "../support/sandbox.js";

const LEDGER = ".herdctl/ledger.jsonl";
const NOTE = ["sh", "-c", 'echo "$HERDBOOK_SCHEDULE" >> starts'];

function withAgents(...agents) {
  const pc = computer();
  pc.write("herdctl.yaml", { agents });
  return Object.assign(pc, {
    /** By name, the checks that did not pass. */
    async findings() {
      const { stdout, exitCode } = await pc.cli("doctor --json");
      const found = JSON.parse(stdout).checks.filter(
        ({ name, status }) => status !== "pass" && !/^(?:disk_space|source_)/.test(name),
      );
      expect(exitCode).toBe(found.some(({ status }) => status === "fail") ? 1 : 0);
      for (const { fix } of found) expect(fix).toMatch(/\w/);
      return Object.fromEntries(found.map((check) => [check.name, check]));
    },
    /** Spoils each line that has this text. */
    spoil(path, text) {
      const lines = pc.lines(path).map((line) => (line.includes(text) ? line.replace('"at"', '"AT"') : line));
      pc.write(path, `${lines.join("\n")}\n`);
    },
  });
}

test("a fresh fleet is healthy, and doctor and replay write nothing", async () => {
  const pc = withAgents({ name: "a", command: NOTE });
  expect(await pc.findings()).toEqual({});
  expect((await pc.cli("replay")).stdout).toBe("Nothing has been recorded yet.");
  expect((await pc.cli("doctor --repair")).stdout).toBe("No ledger needs repair.");
  expect([pc.exists(".herdctl"), pc.exists("home/.local")]).toEqual([false, false]);
});

test("faults of config, programs and permissions are each named", async () => {
  const pc = withAgents(
    { name: "a", command: NOTE },
    { name: "b", command: ["no-such-program"] },
    { name: "c", command: NOTE, working_directory: "gone" },
  );
  await pc.cli("trigger a");
  chmodSync(pc.stateDir, 0o755);
  chmodSync(pc.path(LEDGER), 0o644);
  expect(await pc.findings()).toMatchObject({
    programs: { detail: "b: its program, no-such-program, is not on PATH" },
    config: { fix: `mkdir -p ${pc.path("gone")}` },
    permissions: { fix: `chmod go-rwx ${pc.path(LEDGER)}` },
  });
  pc.write("herdctl.yaml", "agents: [{name: a, comand: x}]");
  expect((await pc.findings()).config.detail).toContain("comand");
});

test("a cache that passes its checksum and differs from a replay is found, and replay does not use it", async () => {
  const pc = withAgents({ name: "a", command: NOTE });
  await pc.cli(["trigger", "a", "--prompt", "x".repeat(20_000)]);
  await pc.cli("status");
  const before = await pc.json("replay");
  const path = pc.path(
    ".herdctl/cache",
    readdirSync(pc.path(".herdctl/cache")).find((name) => name.startsWith("snapshot")),
  );
  const { value } = loadJsonCache(systemDisk, path);
  value.state.stoppedAt = "2001-01-01T00:00:00.000Z";
  storeJsonCache(systemDisk, path, value);
  expect((await pc.findings()).fleet_caches.detail).toContain(path);
  expect(await pc.json("replay")).toEqual(before);
  expect((await pc.json("doctor --repair")).repairs).toMatchObject([{ action: "caches_removed" }]);
  expect([await pc.findings(), pc.events("ledger.repaired")]).toEqual([{}, []]);
  await pc.cli("trigger a");
  const after = await pc.json("replay fleet");
  expect([after.digest === before.projections[0].digest, after.state.agents[0][0]]).toEqual([false, "a"]);
});

describe("repair", () => {
  test("a torn tail is a warning, and is sealed with no barrier", async () => {
    const pc = withAgents({ name: "a", command: NOTE });
    await pc.cli("trigger a");
    appendFileSync(pc.path(LEDGER), '{"at":"20');
    expect(await pc.findings()).toMatchObject({
      fleet_torn_writes: { status: "warn", detail: expect.stringContaining("ledger.jsonl:4") },
    });
    await pc.cli("doctor --repair");
    expect([await pc.findings(), pc.events("ledger.repaired")]).toEqual([{}, []]);
  });

  test.each([
    ["the firings", "schedule.fired"],
    ["the firings and the outline", '"schedule'],
  ])("with %s lost, the original is kept, the rest is carried over and nothing fires again", async (_, text) => {
    const pc = withAgents({ name: "a", command: NOTE, schedules: { daily: { interval: "1d" } } });
    await pc.cli("start --for 500ms");
    const { jobId } = await pc.fleetEvent("job.started");
    await pc.cli("trigger a");
    const manual = pc.events("job.started")[1].jobId;
    pc.spoil(LEDGER, text);
    const damaged = pc.read(LEDGER);
    expect((await pc.cli("status")).stderr).toContain("herdbook doctor");
    expect((await pc.findings()).fleet_integrity).toMatchObject({
      detail: expect.stringContaining(jobId),
      fix: "herdbook doctor --repair",
    });

    const { repairs } = await pc.json("doctor --repair");
    expect(repairs).toMatchObject([
      { ledger: "fleet", action: "rebuilt", missing: [[text === "schedule.fired" ? 3 : 2, 3]] },
    ]);
    expect(repairs[0].consequences.join()).toContain(jobId);
    expect(pc.read(repairs[0].original.slice(pc.dir.length))).toBe(damaged);
    expect((await pc.json("jobs")).jobs).toMatchObject([{ id: manual, status: "completed" }]);
    await pc.cli("start --for 500ms");
    expect([pc.lines("starts"), await pc.findings()]).toEqual([["daily"], {}]);
  });

  test("it is refused while a supervisor or a watcher lives", async () => {
    const pc = withAgents({ name: "a", command: HELD });
    await pc.cli("trigger a --detach");
    const { watcher } = await pc.fleetEvent("job.adopted");
    const { child } = await pc.supervise();
    child.kill("SIGSTOP");
    process.kill(watcher.pid, "SIGSTOP");
    pc.spoil(LEDGER, "fleet.configured");
    const damaged = pc.read(LEDGER);
    expect((await pc.json("doctor --repair")).error.message).toContain(`kill ${child.pid} ${watcher.pid}`);
    child.kill("SIGKILL");
    await child;
    expect((await pc.json("doctor --repair")).error.code).toBe("REPAIR_REFUSED");
    expect(pc.read(LEDGER)).toBe(damaged);
    process.kill(watcher.pid, "SIGKILL");
    await expect.poll(async () => (await pc.cli("doctor --repair")).exitCode).toBe(0);
    expect(Object.keys(await pc.findings())).toEqual(["supervisor", "orphaned_jobs"]);
  });

  test("no dispatched handler runs again, whichever of its commits are lost", async () => {
    const pc = withAgents({ name: "a", command: NOTE });
    for (const id of ["whole", "unclaimed", "unsubmitted", "vanished"]) await pc.submit(id);
    const path = `${STATE}/ledger.jsonl`;
    const isLost = (line) =>
      line.includes('"vanished"') ||
      (line.includes('"unsubmitted"') && line.includes("task.submitted")) ||
      (line.includes('"unclaimed"') && /handler\.|computer-complete/.test(line));
    for (const line of pc.lines(path).filter(isLost)) pc.spoil(path, line);
    expect((await pc.cli("doctor --repair")).stdout).toContain("refused from now on: unsubmitted, vanished");

    const again = [];
    for (const id of ["whole", "unclaimed", "unsubmitted", "vanished", "new"])
      again.push((await pc.submit(id, id === "new" ? "docs/note" : "note")).code);
    expect(again).toEqual([undefined, "delivery_unknown", "event_conflict", "event_conflict", undefined]);
    expect((await pc.reconcile("unclaimed", "resend")).stderr).toContain("is never run again");
    const { fix } = (await pc.findings()).uncertain_hops;
    expect((await pc.call(fix.replace("herdr-dispatch ", ""))).exitCode).toBe(0);
    expect([pc.runs(), await pc.findings()]).toEqual([["whole", "unclaimed", "unsubmitted", "vanished"], {}]);
  });

  test("a ledger that was removed is not taken for a fresh one", async () => {
    const pc = withAgents({ name: "a", command: NOTE });
    await pc.cli(["trigger", "a", "--prompt", "x".repeat(20_000)]);
    await pc.cli("status");
    rmSync(pc.path(LEDGER));
    expect((await pc.findings()).fleet_integrity.detail).toContain("removed, cut short or replaced");
    await pc.cli("doctor --repair");
    expect([await pc.findings(), pc.events().length]).toEqual([{}, 1]);
  });

  test("the claims ledger keeps the leases that can be trusted, and `fleet doctor` names the same line", async () => {
    const pc = withAgents({ name: "a", command: NOTE });
    await pc.claimAs("first", "home/Work/site");
    await pc.claimAs("second", "home/Work/docs");
    pc.spoil("home/.local/state/herdbook/claims/ledger.jsonl", "first");
    const { claims_integrity } = await pc.findings();
    expect((await pc.ask("doctor")).data.checks).toContainEqual(claims_integrity);
    await pc.cli("doctor --repair");
    expect((await pc.ask("claims")).data.claims).toMatchObject([{ owner: "second" }]);
  });
});
