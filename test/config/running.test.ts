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
