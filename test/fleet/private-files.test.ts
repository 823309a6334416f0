import { readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { notePrivateFiles, sweepPrivateFiles } from "../../src/state/private-files.js";
import { offlineClaudeEnv } from "../support/claude-env.js";
import { HELD, ROOT, sandbox } from "../support/sandbox.js";
import { mockService } from "../support/services.js";

const API_TOKEN = "made-up-secret-value";
const hooks = { after_run: [{ type: "shell", command: ": ${API_TOKEN}; touch hooked" }] };
const model = {
  name: "model",
  runtime: "cli",
  hooks,
  mcp_servers: { m: { command: "m", env: { T: "${API_TOKEN}" } } },
};

function fleetOf(...agents) {
  const box = sandbox({ agents: [model, { name: "idle", command: ["true"] }, ...agents] }, { env: { API_TOKEN } });
  box.write("bin/claude", `#!/bin/sh\n${HELD[2]}`, 0o755);
  box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
  return box;
}

/** The names of the files that hold the secret, anywhere in the fleet's folder or its home. */
const holders = (box) =>
  readdirSync(box.dir, { recursive: true })
    .filter((name) => statSync(box.path(name), { throwIfNoEntry: false })?.isFile())
    .filter((name) => readFileSync(box.path(name), "utf8").includes(API_TOKEN))
    .map((name) => name.split("/").at(-1))
    .sort();
const metadataFolders = (box) => readdirSync(box.path("home/.local/state/herdbook/metadata"));

/** Runs a job in a process that kills itself just before it first writes or removes a file with this text. */
async function runUntilKilled(box, method, text) {
  const preload = `const fs = require("node:fs"), real = fs.${method};
    fs.${method} = (...all) => all.some((each) => String(each).includes(${JSON.stringify(text)})) ? process.kill(process.pid, "SIGKILL") : real(...all);
    require("node:module").syncBuiltinESMExports();`;
  box.write("die.cjs", preload);
  const { signal } = await box.run(`--require=${box.path("die.cjs")}`, [
    `${ROOT}/dist/bin/herdbook.cjs`,
    "trigger",
    "model",
  ]);
  expect(signal).toBe("SIGKILL");
}

test("the files of a start that was killed before its commit go with the next command", async () => {
  const box = fleetOf();
  await runUntilKilled(box, "writeSync", '"job.started"');
  expect([box.events("job.started"), holders(box).includes("hooks.json")]).toEqual([[], true]);
  await box.cli("trigger idle");
  expect([holders(box), metadataFolders(box)]).toEqual([[], []]);
});

test("so do those of a watcher that was killed after the job's last hook", async () => {
  const box = fleetOf();
  box.write("go");
  await runUntilKilled(box, "rmSync", "hooks.json");
  expect([box.events("hook.ended").length, holders(box)]).toEqual([1, ["hooks.json"]]);
  await box.cli("stop");
  expect([holders(box), metadataFolders(box)]).toEqual([[], []]);
});

test("a job whose watcher died keeps what its hooks need until they have run", async () => {
  const box = fleetOf();
  const starter = box.cli("trigger model");
  await expect.poll(() => box.exists("starts")).toBe(true);
  starter.kill("SIGKILL");
  await starter;
  sweepPrivateFiles(new FleetStore(systemHost, box.stateDir, "test"));
  expect(holders(box)).toEqual(["hooks.json", "input.mcp.json"]);
  box.write("go");
  await expect.poll(() => holders(box)).toEqual(["hooks.json"]);
  await box.supervise();
  await box.event("hook.ended");
  await expect.poll(() => holders(box)).toEqual([]);
  expect(box.exists("hooked")).toBe(true);
});

test("a shell hook's script is gone as soon as it runs", async () => {
  const held = { after_run: [{ type: "shell", command: `: \${API_TOKEN}; ${HELD[2]}` }] };
  const box = fleetOf({ name: "a", command: ["true"], hooks: held });
  box.cli("trigger a");
  await expect.poll(() => box.exists("starts")).toBe(true);
  expect(holders(box)).toEqual(["hooks.json"]);
});

test("the files of a live chat go once the process that was opening it is dead", async () => {
  const box = fleetOf();
  const program = `const { FleetManager } = await import("${ROOT}/dist/lib/index.js");
    const { readdirSync } = await import("node:fs");
    const manager = new FleetManager({ configPath: ".", stateDir: ".herdctl" });
    await manager.initialize();
    const dieOnceWritten = () => readdirSync(".", { recursive: true }).some((name) => name.endsWith("mcp.json"))
      ? process.kill(process.pid, "SIGKILL") : setImmediate(dieOnceWritten);
    dieOnceWritten();
    await manager.openChatSession("model", {});`;
  box.write("chat.mjs", program);
  await box.run(box.path("chat.mjs"), [], { env: { ...box.env, ...offlineClaudeEnv((await mockService()).url) } });
  expect(holders(box)).toEqual(["input.mcp.json"]);
  await box.cli("stop");
  expect(holders(box)).toEqual([]);
});

test("files that have no note are found once, and those of a start that is under way stay", async () => {
  const box = fleetOf();
  await box.cli("trigger idle");
  const { jobId } = await box.event("job.started");
  rmSync(box.path(".herdctl/cache"), { recursive: true });
  const left = [`${jobId}/hooks.json`, `${jobId}/hook-1/input.script`, "job-2020-01-01-cut/input.env"];
  for (const name of [...left, "job-2020-01-01-new/input.new"]) box.write(`.herdctl/jobs/${name}`, API_TOKEN);
  utimesSync(box.path(".herdctl/jobs/job-2020-01-01-cut"), 0, 0);
  const store = new FleetStore(systemHost, box.stateDir, "test");
  sweepPrivateFiles(store);
  expect(holders(box)).toEqual(["input.new"]);

  notePrivateFiles(store, "job-2020-01-01-new");
  utimesSync(box.path(".herdctl/jobs/job-2020-01-01-new"), 0, 0);
  sweepPrivateFiles(store);
  expect(holders(box)).toEqual(["input.new"]);
});
