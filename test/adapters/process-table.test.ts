import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { macosProcesses } from "../../src/adapters/processes/macos.js";
import { ProcessTable } from "../../src/adapters/processes/process-table.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { sandbox, tempDirectory } from "../support/sandbox.js";

const { processes } = systemHost;

test("a pid alone proves nothing, and a process in another namespace is unknown", () => {
  const { self } = processes;
  expect(processes.liveness(self)).toBe("alive");
  expect(processes.liveness({ ...self, start: "1" })).toBe("dead");
  expect(processes.liveness({ ...self, boot: "an earlier boot" })).toBe("dead");
  expect(processes.liveness({ ...self, namespace: "another" })).toBe("unknown");
  expect(processes.family({ ...self, pid: process.ppid, start: "1" }, "NO_SUCH=marker")).toEqual([]);
});

test("a child that leads a run of its own is no part of its parent's family", async () => {
  const script = "RUN=inner setsid sleep 600 & echo $!; setsid sleep 600 & echo $!; wait";
  const outer = execa("sh", ["-c", script], { env: { RUN: "outer" }, detached: true, reject: false });
  const pids = [];
  onTestFinished(() => {
    for (const pid of [outer.pid, ...pids]) processes.signal(pid, "SIGKILL");
  });
  for await (const line of createInterface({ input: outer.stdout })) if (pids.push(Number(line)) === 2) break;
  const family = () => processes.family(processes.identify(outer.pid), "RUN=outer").map(({ pid }) => pid);
  await expect.poll(family).toEqual([outer.pid, pids[1]]);
});

test("a program with brackets and spaces in its name is identified, and is dead once killed", async () => {
  const program = join(tempDirectory(), "a) Z (b");
  symlinkSync("/bin/sleep", program);
  const child = execa(program, ["600"], { reject: false, argv0: "sleep" });
  onTestFinished(() => child.kill("SIGKILL"));
  const identity = processes.identify(child.pid);
  expect(processes.liveness(identity)).toBe("alive");
  child.kill("SIGKILL");
  await child;
  expect(processes.liveness(identity)).toBe("dead");
});

test("a supervisor and a job that cannot be seen are not taken for dead, until the user says so", async () => {
  const box = sandbox({ agents: [{ name: "a", command: ["true"] }] });
  const store = new FleetStore(systemHost, box.stateDir, "test");
  const unseen = { ...processes.self, namespace: "another" };
  store.prepare();
  await store.ledger.commit(() => [
    { type: "supervisor.started", process: unseen, checkIntervalMs: 1000 },
    {
      type: "job.started",
      jobId: "j",
      agent: "a",
      trigger: "manual",
      runtime: "command",
      cwd: "/",
      process: unseen,
      watcher: unseen,
    },
  ]);
  expect((await box.json("start")).error.message).toContain("cannot be seen from here");
  expect((await box.json("trigger a")).error.code).toBe("CONCURRENCY_LIMIT");
  await box.cli("stop --force");
  await box.cli("cancel j --force");
  expect(box.events("job.ended")).toMatchObject([{ reason: "lost" }]);
  await box.supervise();
});

describe("macOS, on sample ps output", () => {
  const rows = [
    "    1     0     1 Ss   Mon Jan  4 08:00:00 2027",
    "  400     1   400 S+   Mon Jan  4 09:00:00 2027",
    "  500   400   500 Ss   Mon Jan  4 10:00:00 2027",
    "  501   500   500 S    Mon Jan  4 10:00:00 2027",
    "  502   501   502 Ss   Mon Jan  4 10:00:01 2027",
    "  503     1   503 Ss   Mon Jan  4 10:00:02 2027",
    "  504   501   500 Z    Mon Jan  4 10:00:03 2027",
    "  600     1   600 Ss   Mon Jan  4 10:00:04 2027",
  ];
  const table = new ProcessTable(
    macosProcesses((program, [flag, pid]) => {
      if (program.endsWith("sysctl")) return "0A1B-UUID\n";
      if (flag === "-axEww") return "  503 daemon HOME=/Users/x JOB=j1\n  600 other JOB=j10 A=b\n";
      return rows.filter((row) => flag !== "-p" || Number.parseInt(row, 10) === Number(pid)).join("\n");
    }),
    400,
  );

  test("identifies processes, and finds a family by descent, group and marker", () => {
    const leader = table.identify(500);
    expect(leader).toEqual({ pid: 500, start: "Mon Jan 4 10:00:00 2027", boot: "0A1B-UUID", namespace: "" });
    expect(table.identify(504)).toBeUndefined();
    expect(
      table
        .family(leader, "JOB=j1")
        .map(({ pid }) => pid)
        .sort(),
    ).toEqual([500, 501, 502, 503]);
  });
});
