import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { ProcessTable, RUN_VARIABLE } from "../../src/adapters/processes/process-table.js";
import { RunFolder } from "../../src/adapters/processes/run-folder.js";
import { driving } from "../../src/dispatch/driver.js";
import { verify } from "../../src/dispatch/handlers/verifier.js";
import { openDispatch } from "../../src/dispatch/open.js";
import { submit } from "../../src/dispatch/submit.js";
import { Run } from "../../src/runs/run.js";
import { startRun } from "../../src/runs/runner.js";
import { Claims } from "../../src/workspaces/claims.js";
import { computer, STATE, shell } from "../support/computer.js";
import { tempDirectory } from "../support/sandbox.js";

/** This machine, with the reads of its process table counted. */
function countingHost() {
  const { source } = systemHost.processes;
  const counted = { ...source, rows: vi.fn(source.rows), row: vi.fn(source.row) };
  return { host: { ...systemHost, processes: new ProcessTable(counted, process.pid) }, counted };
}

test.for([
  [10_000, "graceful"],
  [0, "forced"],
])("terminations with a grace of %i ms share their scans of the process table", async ([graceMs, ending]) => {
  const { host, counted } = countingHost();
  const directory = tempDirectory();
  const runs = [];
  onTestFinished(() => Promise.all(runs.map((run) => run.terminate(() => 0))).then(() => {}));
  while (runs.length < 40) {
    const folder = new RunFolder(host.disk, join(directory, String(runs.length)));
    mkdirSync(folder.path);
    const env = { PATH: process.env.PATH, [RUN_VARIABLE]: folder.path };
    const request = {
      argv: ["sh", "-c", "echo; exec sleep 600"],
      cwd: "/",
      env,
      files: { folder, stdin: "", relayOutput: true },
    };
    const started = await startRun(host, request, { record: async () => true });
    runs.push(new Run(host, folder.path, started.process, folder));
    await expect.poll(() => folder.outputBytes, { interval: 5 }).toBe(1);
  }
  const endings = await Promise.all(runs.map((run) => run.terminate(() => graceMs)));
  expect(counted.rows.mock.calls.length).toBeLessThan(runs.length);
  expect(endings).toEqual(runs.map(() => ending));
  expect(runs.filter((run) => run.hasProcesses())).toEqual([]);
});

test("a claim looks up no more holders when many leases share its workspace", async () => {
  const { host, counted } = countingHost();
  const claims = new Claims(host, join(tempDirectory(), "claims"), "test");
  const workspace = { path: "/shared", isRepository: false };
  const lookUps = [];
  for (let count = 0; count < 40; count++) {
    counted.row.mockClear();
    await claims.claim({ workspace, owner: "a", party: "a", holder: host.processes.self, jobId: `job-${count}` });
    lookUps.push(counted.row.mock.calls.length);
  }
  expect(lookUps[39]).toBe(lookUps[19]);
});

/** Dispatch in this process, with no standby watchers, on a wall clock that the test can step. */
async function dispatchHere(pc, disk = systemHost.disk) {
  const wall = { stepMs: 0 };
  const clock = { ...systemHost.clock, now: () => Date.now() + wall.stepMs };
  const spawnWatcher = async () => ({ pid: 0, release() {}, dismiss() {} });
  const dispatch = await openDispatch({ ...systemHost, clock, disk, spawnWatcher }, pc.env, {
    caller: "test",
    tell() {},
  });
  return { dispatch, wall };
}

const DAY_MS = 86_400_000;

test("a step of the wall clock does not time a handler out", async () => {
  const pc = computer();
  const { dispatch, wall } = await dispatchHere(pc);
  await submit(dispatch, "e1", { project: "site", task: "held" });
  await driving(dispatch, async (driver) => {
    await driver.advance();
    wall.stepMs = DAY_MS;
    await driver.advance();
    pc.release();
    await driver.until(() => dispatch.require("e1").end !== undefined);
  });
  expect(pc.ledger("handler.overran")).toEqual([]);
  expect(dispatch.require("e1").end.status).toBe("completed");
});

test("a step back of the wall clock does not spare a verifier its timeout", async () => {
  const verify_entrypoint = ["sh", "-c", "echo started >> runs; sleep 600"];
  const pc = computer({ tasks: { checked: shell("true", { verify_entrypoint, timeout_seconds: 2 }) } });
  await pc.submit("e1", "checked");
  const { dispatch, wall } = await dispatchHere(pc);
  const verified = verify(dispatch, "e1", new AbortController().signal);
  await expect.poll(() => pc.runs()).toEqual(["started"]);
  wall.stepMs = -DAY_MS;
  expect((await verified).result.outcome).toBe("timeout");
});

test.for([
  ["its submitter's environment", `${STATE}/environments/`],
  ["the pin of its ledger", "home/.local/state/herdbook/dispatch/"],
])("an event is not accepted if %s cannot be stored", async ([_, folder]) => {
  const pc = computer();
  const replaceFile = (path, content) => {
    if (!path.startsWith(pc.path(folder))) return systemHost.disk.replaceFile(path, content);
    throw Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC", syscall: "write" });
  };
  const { dispatch } = await dispatchHere(pc, { ...systemHost.disk, replaceFile });
  await expect(submit(dispatch, "e1", { project: "site", task: "note" })).rejects.toThrow(/ENOSPC|full/);
  expect(pc.ledger("task.submitted")).toEqual([]);
});
