// What check-install.sh runs, in a folder that has only the installed package and a copy of an example fleet.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { FleetManager, type JobPage } from "herdbook";

const run = (bin: string, ...words: string[]) =>
  execFileSync(bin, words, { cwd: "fleet", encoding: "utf8", stdio: "pipe" });

assert.match(run("fleet", "claim", ".", "--owner", "me"), /me/);
run("fleet", "release", ".", "--owner", "me");
assert.match(run("herdr-dispatch", "--help"), /Usage: herdr-dispatch/);
run("herdbook", "start", "--for", "1s");

const manager = new FleetManager({ configPath: "fleet", stateDir: "fleet/.herdctl" });
await manager.initialize();
const { jobs }: JobPage = await manager.listJobs({ status: "completed" });
assert.ok(jobs.length > 0, "the example fleet ran no job");

const server = spawn("herdbook", ["web", "--port", "0"], { cwd: "fleet" });
try {
  const url = new URL(/http\S+/.exec(String(await once(server.stdout, "data")))?.[0] ?? "");
  const get = async (path: string) => (await fetch(new URL(path + url.search, url))).text();
  assert.match(await get("/"), /app\.js/);
  assert.match(await get("/app.js"), /Needs attention/);
  assert.ok((await get("/api/jobs")).includes(jobs[0]?.id ?? "no job"));
} finally {
  server.kill();
}
