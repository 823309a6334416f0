// What check-install.sh runs, in a folder that has only the installed package and a copy of an example fleet.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { FleetManager, type JobPage } from "herdbook";

const EXAMPLE = "examples/repo-report";
const run = (bin: string, ...words: string[]) =>
  execFileSync(bin, words, { cwd: EXAMPLE, encoding: "utf8", stdio: "pipe" });

assert.match(run("fleet", "claim", ".", "--owner", "me"), /me/);
run("fleet", "release", ".", "--owner", "me");
assert.match(run("herdr-dispatch", "--help"), /Usage: herdr-dispatch/);
run("herdbook", "start", "--for", "1s");

const manager = new FleetManager({ configPath: EXAMPLE, stateDir: `${EXAMPLE}/.herdctl` });
await manager.initialize();
const { jobs }: JobPage = await manager.listJobs({ status: "completed" });
assert.deepEqual(jobs.map(({ agent }) => agent).sort(), ["census", "changes", "commits"]);

const server = spawn("herdbook", ["web", "--port", "0"], { cwd: EXAMPLE });
try {
  const url = new URL(/http\S+/.exec(String(await once(server.stdout, "data")))?.[0] ?? "");
  const get = async (path: string) => (await fetch(new URL(path + url.search, url))).text();
  assert.match(await get("/"), /app\.js/);
  assert.match(await get("/app.js"), /Needs attention/);
  assert.ok((await get("/api/jobs")).includes(jobs[0]?.id ?? "no job"));
} finally {
  server.kill();
}
