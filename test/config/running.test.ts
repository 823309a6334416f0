import { rmSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";

const saying = (name, word) => ({ name, command: ["echo", word] });

async function running(config = { agents: [saying("a", "old")] }, files = {}) {
  const box = sandbox(config);
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  const { child } = await box.supervise();
  return { box, child, says: async (words) => (await box.cli(`trigger ${words}`)).stdout };
}

test("a job uses the supervisor's config until a reload, and an agent that only the file has runs from it", async () => {
  const { box, says } = await running({ agents: [saying("a", "old"), saying("gone", "kept")] });
  box.write("herdctl.yaml", { agents: [saying("a", "new"), saying("b", "added")] });
  expect([await says("a"), await says("b"), await says("gone")]).toEqual(["old", "added", "kept"]);
  await box.cli("reload");
  expect([await says("a"), await says("gone")]).toEqual(["new", ""]);
});

test("a file that is broken or gone, a refused reload and a deleted cache leave the running config in use", async () => {
  const { box, says } = await running({ agents: [{ path: "a.yaml" }] }, { "a.yaml": saying("a", "old") });
  box.write("a.yaml", "name: [");
  expect((await box.cli("reload")).exitCode).toBe(1);
  expect(await says("a")).toBe("old");
  rmSync(box.path("a.yaml"));
  rmSync(box.path(".herdctl/cache"), { recursive: true });
  expect(await says("a")).toBe("old");
  rmSync(box.path("herdctl.yaml"));
  expect(await says("a --state .herdctl")).toBe("old");
});

test("a second config, a library manager and a fleet whose supervisor died use their files", async () => {
  const { box, child, says } = await running();
  box.write("other.yaml", { agents: [saying("a", "other")] });
  expect(await says("a --config other.yaml")).toBe("other");
  box.write("herdctl.yaml", { agents: [saying("a", "new")] });
  expect((await box.manager()).getConfig().agents[0].command).toEqual(["echo", "new"]);
  child.kill("SIGKILL");
  await child;
  expect(await says("a")).toBe("new");
});

test("the running config is private, and has nothing of .env", async () => {
  const { box } = await running({ agents: [saying("a", "${WORD}")] }, { ".env": "WORD=s3cret-word" });
  expect(box.read(".herdctl/running-config")).toContain("${WORD}");
  expect(box.read(".herdctl/running-config")).not.toContain("s3cret");
  expect(statSync(box.path(".herdctl/running-config")).mode & 0o077).toBe(0);

  box.write("herdctl.yaml", { agents: [saying("a", "new")] });
  rmSync(box.path(".env"));
  expect((await box.cli("trigger a")).stderr).toMatch(/`herdbook reload`.*WORD is not set/s);
});

test("a reload reports each key of the fleet and each variable of .env, with no value", async () => {
  const agents = [saying("a", "old")];
  const { box } = await running({ agents }, { ".env": "HERDBOOK_WEBHOOK_SECRET=s3cret-one\nGONE=1" });
  const reloaded = async () => (await box.cli("reload")).stdout.split(/\n\s*/).slice(1);
  box.write("herdctl.yaml", { agents, version: 1, fleet: { name: "shop" }, webhooks: { enabled: true, port: 0 } });
  expect(await reloaded()).toEqual(["added version", "added fleet", "added webhooks"]);
  box.write(".env", "HERDBOOK_WEBHOOK_SECRET=s3cret-two\nTZ=s3cret\ns3cretLine==");
  expect(await reloaded()).toEqual([
    "modified .env (HERDBOOK_WEBHOOK_SECRET; TZ, which the environment overrides; another variable; GONE)",
  ]);
  box.write("herdctl.yaml", { agents, version: 2, webhooks: { enabled: false, port: 0 }, web: { port: 0 } });
  expect(await reloaded()).toEqual([
    "modified version",
    "added web (takes effect at the next start)",
    "modified webhooks (enabled: true → false)",
    "removed fleet",
  ]);
  expect((await box.cli("reload")).stdout).toBe("Reloaded. Nothing has changed.");
  expect(box.read(".herdctl/ledger.jsonl")).not.toContain("s3cret");
});

test("status, doctor, trigger and why say that the files differ, until a reload", async () => {
  const { box } = await running();
  const commands = ["status", "status a", "doctor", "trigger a", "why a"];
  async function thoseThatTell() {
    const told = /herdctl\.yaml has changed since the running fleet loaded its config.*herdbook reload/s;
    const results = await Promise.all(commands.map((words) => box.cli(words)));
    return commands.filter((_, index) => told.test(results[index].stdout + results[index].stderr));
  }
  expect(await thoseThatTell()).toEqual([]);
  const schedules = { daily: { interval: "1d", enabled: false } };
  box.write("herdctl.yaml", { agents: [{ ...saying("a", "new"), schedules }, saying("b", "added")] });
  expect(await thoseThatTell()).toEqual(commands);
  expect((await box.json("status")).fleet.concerns).toMatchObject([{ kind: "config", fix: "herdbook reload" }]);
  expect((await box.cli("status --at 0s")).stdout).not.toContain("herdbook reload");

  expect((await box.cli("why b")).stdout).toContain("not loaded yet");
  await box.cli("trigger b");
  for (const id of ["b", "a/daily"]) expect((await box.cli(`why ${id}`)).stdout).toContain("not loaded yet");
  await box.cli("reload");
  expect(await thoseThatTell()).toEqual([]);
  box.write(".env", "A=1");
  expect((await box.cli("status")).stdout).toContain(".env has changed");
});

test("the dashboard says that the files differ, and starts jobs from the supervisor's config", async () => {
  const { box } = await running();
  const web = box.cli("web --port 0 --host 127.0.0.1");
  await expect.poll(() => web.seen).toContain("token=");
  const { origin, searchParams } = new URL(/http\S+/.exec(web.seen)[0]);
  const headers = { authorization: `Bearer ${searchParams.get("token")}`, "content-type": "application/json" };
  const api = async (path, options?) => (await fetch(`${origin}/api/${path}`, { headers, ...options })).json();
  box.write("herdctl.yaml", { agents: [saying("a", "new")] });
  expect((await api("overview")).attention).toContainEqual(
    expect.objectContaining({ kind: "config", fix: "herdbook reload" }),
  );
  await api("trigger", { method: "POST", body: JSON.stringify({ agent: "a" }) });
  const { jobId } = await box.event("job.ended");
  expect(box.read(`.herdctl/jobs/${jobId}/stdout`)).toBe("old\n");
});
