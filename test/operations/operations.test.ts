import { describe, expect, test } from "vitest";
import * as z from "zod/mini";
import { systemHost } from "../../src/adapters/host.js";
import { successText } from "../../src/audit/wording.js";
import { loadFleet } from "../../src/config/load.js";
import { Fleet } from "../../src/jobs/fleet.js";
import { Watcher } from "../../src/jobs/watcher.js";
import { contextOf } from "../../src/operations/fleet-context.js";
import { OPERATIONS } from "../../src/operations/index.js";
import { openFleetStore } from "../../src/state/identity/open.js";
import { HELD, sandbox } from "../support/sandbox.js";
import { scripted, serve, until } from "../web/dashboard.js";

async function opened(...agents) {
  const box = sandbox({ agents }, { env: { WORD: "a-secret" } });
  const store = await openFleetStore(systemHost, box.stateDir, box.env, "test");
  store.prepare();
  const fleet = new Fleet(store, new Watcher(store, () => {}), await loadFleet(box.dir, box.env), box.env);
  const call = (name, input = {}) => OPERATIONS[name].call(contextOf(fleet), input);
  return { box, call };
}

test.each(Object.entries(OPERATIONS))("%s has a JSON Schema that describes every input", async (_, operation) => {
  const schema = z.toJSONSchema(await operation.inputSchema());
  expect(schema).toMatchObject({ type: "object", additionalProperties: false });
  for (const property of Object.values(schema.properties)) expect(property).toHaveProperty("description");
});

test.each([
  ["listJobs", { limit: 0 }, "limit must be a whole number of 1 or more, but is 0."],
  ["listJobs", { limit: 1.5 }, "limit must be a whole number of 1 or more, but is 1.5."],
  ["listJobs", { status: "done" }, 'status must be one of running, completed, failed, cancelled, but is "done".'],
  ["trigger", {}, "agent must be text, but is missing."],
  ["trigger", { agent: "a", workItems: ["x"] }, 'workItems.0 must be an object, but is "x".'],
  ["trigger", { agent: "a", promt: "x" }, "Unknown input: promt."],
  ["getStatus", null, "The input must be an object, but is null."],
])("%s refuses %j before it touches anything", async (name, input, message) => {
  await expect(OPERATIONS[name].call({}, input)).rejects.toMatchObject({ code: "INVALID_ARGUMENT", message });
});

test("those that only read commit nothing, and give plain data with no variable's value", async () => {
  const agent = scripted("a", "echo done", {
    prompt: "${WORD}",
    description: "${WORD}",
    schedules: { s: { cron: "@yearly" } },
  });
  const { box, call } = await opened(agent);
  const started = await call("trigger", { agent: "a" });
  const jobId = started.job.id;
  await call("waitForJob", { jobId });
  const before = box.events();
  const inputs = { getAgent: { agent: "a" }, getJob: { jobId }, getOutput: { jobId }, explain: { id: jobId } };
  const results = { started };
  for (const [name, { readOnly }] of Object.entries(OPERATIONS))
    if (readOnly) results[name] = await call(name, inputs[name]);
  expect(JSON.parse(JSON.stringify(results))).toEqual(results);
  expect(JSON.stringify(results)).not.toContain("a-secret");
  expect(results).toMatchObject({ getOutput: { text: "done\n" }, getJob: { phase: "ended" } });
  expect(box.events()).toEqual(before);
});

describe("waitForJob", () => {
  test("shows the job as it stands when the time is up", async () => {
    const hooks = { after_run: [{ type: "shell", command: until("hook-go") }] };
    const { box, call } = await opened({ name: "a", command: HELD, hooks });
    const jobId = (await call("trigger", { agent: "a" })).job.id;
    expect(await call("waitForJob", { jobId, timeoutMs: 20 })).toMatchObject({ phase: "running" });
    box.write("go");
    await box.event("hook.started");
    expect(await call("waitForJob", { jobId, timeoutMs: 20 })).toMatchObject({ phase: "hooks" });
    box.write("hook-go");
    expect(await call("waitForJob", { jobId })).toMatchObject({ phase: "ended", hooks: [{ status: "succeeded" }] });
  });
});

test("an operation that writes first records a job that ended with nobody watching", async () => {
  const box = sandbox({ agents: [{ name: "a", command: HELD, schedules: { s: { cron: "@yearly" } } }] });
  const trigger = box.cli("trigger a");
  await expect.poll(() => trigger.seen).toContain("waiting");
  trigger.kill("SIGKILL");
  box.write("go");
  await expect.poll(async () => (await box.json("jobs")).jobs[0].status).toBe("completed");
  expect(box.events("job.ended")).toEqual([]);
  await box.cli("schedules disable a/s");
  expect(box.events("job.ended")).toMatchObject([{ status: "completed" }]);
});

test("every interface takes a local name, and refuses a name that no agent has had", async () => {
  const box = sandbox({ fleets: [{ path: "team/herdctl.yaml", name: "team" }] });
  box.write("team/herdctl.yaml", { agents: [scripted("member", "true")] });
  await box.cli("trigger member");
  const [manager, { origin, token }] = await Promise.all([box.manager(), serve(box)]);
  const get = async (view, agent) => (await fetch(`${origin}/api/${view}?agent=${agent}&token=${token}`)).json();
  const ask = (agent) =>
    Promise.all([
      ...["jobs --agent", "usage"].map((command) => box.json(`${command} ${agent}`)),
      ...["jobs", "usage"].map((view) => get(view, agent)),
      ...[manager.listJobs({ agent }), manager.getUsage({ agent })].map((call) => call.catch((error) => ({ error }))),
    ]);
  for (const answer of await ask("member"))
    expect(answer.jobs ?? answer.agents).toMatchObject([{ agent: "team.member" }]);
  for (const answer of await ask("nobody")) expect(answer.error.code).toBe("AGENT_NOT_FOUND");
});

test.each([
  [29, 71, "29%"],
  [2, 1, "66%"],
  [999, 1, "99%"],
  [0, 0, undefined],
])("%i completed and %i failed is a success rate of %s", (completed, failed, text) => {
  expect(successText({ completed, failed })).toBe(text);
});

test("stop() waits for a job that was triggered on the line before", async () => {
  const box = sandbox({ agents: [scripted("a", "true")] });
  const manager = await box.manager();
  const triggered = manager.trigger("a");
  await manager.stop();
  expect(box.events("job.ended")).toMatchObject([{ jobId: (await triggered).jobId }]);
});
