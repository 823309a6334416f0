import fs from "node:fs";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { withFleet } from "../support/occupancy.js";

function fleetWithRepository() {
  const box = withFleet();
  return { box, repo: box.repository("repo") };
}

describe("parties", () => {
  test("an agent occupies its workspace for others, and never for itself", async () => {
    const { box, repo } = fleetWithRepository();
    box.write("repo/src/file");
    const agent = await box.standIn("repo/src");
    expect(await box.ask("repo repo --for b")).toMatchObject({
      exitCode: 3,
      data: { actors: [{ kind: "aider", pid: agent.pid, workspace: repo, party: null }] },
    });
    expect((await box.status()).unclaimed_writers).toMatchObject([{ pid: agent.pid }]);
    expect([
      await agent.run("fleet repo ."),
      await agent.run("fleet claim . --owner a"),
      await agent.run("fleet repo ."),
    ]).toEqual([0, 0, 0]);
    expect(await box.status()).toMatchObject({
      workspaces: [{ state: "active", actors: [{ party: "a" }] }],
      collisions: [],
      unclaimed_writers: [],
    });
  });

  test("claiming again binds the claim to the new agent", async () => {
    const { box } = fleetWithRepository();
    await box.claimAs("a", "repo");
    const successor = await box.standIn("repo");
    expect(await successor.run("fleet collisions .")).toBe(3);
    await successor.run("fleet claim . --owner a");
    expect(await successor.run("fleet collisions .")).toBe(0);
  });

  test("any two parties fail collisions, and only two proven ones fail status", async () => {
    const { box, repo } = fleetWithRepository();
    await box.standIn("repo", { FLEET_OWNER: "a" });
    await box.standIn("repo");
    expect(await box.ask("collisions repo")).toMatchObject({ exitCode: 3, data: { collisions: [{ proven: false }] } });
    expect((await box.ask("status")).error?.message ?? "").not.toContain(repo);
    await box.standIn("repo", { FLEET_OWNER: "b" });
    expect(await box.ask("status")).toMatchObject({ exitCode: 3, error: { message: expect.stringContaining(repo) } });
  });

  test("an agent that was given another party is not taken for the agent that started it", async () => {
    const { box } = fleetWithRepository();
    const agent = await box.standIn("repo");
    await agent.run("fleet claim . --owner alice");
    const child = (variables) => agent.run(`echo 'fleet collisions . || kill $$' | ${variables} ../stand-in/aider`);
    expect([await child(""), await child("FLEET_OWNER=bob")]).toEqual([0, 143]);
  });

  test("an agent that was started above a repository is not in it", async () => {
    const box = withFleet();
    box.repository("home/repo");
    await box.standIn("home");
    expect((await box.ask("repo home/repo --for b")).exitCode).toBe(0);
  });
});

describe("delegate's records", () => {
  const RUN = "repo/.delegate/runs/del_20270104T000000Z_abcdef";
  const workflow = (box, id, status) => box.write(`repo/.delegate/workflows/${id}/status.json`, status);
  const listed = (box) => box.write("home/.delegate/registries.json", { workspaces: [{ path: box.path("repo") }] });
  const now = () => new Date().toISOString();

  test("the runs of one group are coordinated, and each is one actor with its agent", async () => {
    const { box, repo } = fleetWithRepository();
    for (const run of [`${RUN}1`, `${RUN}2`]) {
      box.write(`${run}/state.json`, { status: "running", pid: (await box.standIn("repo")).pid });
      box.write(`${run}/manifest.json`, {
        group: "swarm",
        mode: "work",
        executionCwd: repo,
        startedAt: now(),
        argv: ["secret"],
      });
    }
    const status = await box.status();
    expect(status.workspaces).toMatchObject([
      { state: "coordinated", actors: [{ party: "swarm" }, { party: "swarm" }] },
    ]);
    expect(JSON.stringify(status)).not.toContain("secret");
    expect([(await box.ask("repo repo --for swarm")).exitCode, (await box.ask("repo repo --for b")).exitCode]).toEqual([
      0, 3,
    ]);
  });

  test("a reused pid proves nothing", async () => {
    const { box, repo } = fleetWithRepository();
    listed(box);
    box.write(`${RUN}/state.json`, { status: "running", pid: process.pid });
    box.write(`${RUN}/manifest.json`, { group: "old", executionCwd: repo, startedAt: "2020-01-01T00:00:00Z" });
    workflow(box, "wf_1", { status: "running", supervisorPid: process.pid });
    expect(await box.status()).toMatchObject({ actors: [], stalled_workflows: [{ id: "wf_1", status: "running" }] });
    expect((await box.ask("repo repo --for b")).exitCode).toBe(0);
  });

  test("a workflow is live only under its own supervisor, and one with no status ages into history", async () => {
    const { box, repo } = fleetWithRepository();
    const supervisor = execa("sh", ["-c", "read x", "--cwd", repo, "workflow", "_supervise", "wf_live"], {
      reject: false,
    });
    onTestFinished(() => supervisor.kill());
    for (const id of ["wf_live", "wf_other"]) workflow(box, id, { status: "running", supervisorPid: supervisor.pid });
    workflow(box, "wf_done", { status: "succeeded" });
    fs.mkdirSync(box.path("repo/.delegate/workflows/wf_blank"));
    fs.utimesSync(box.path("repo/.delegate/workflows/wf_blank"), 0, Date.now() / 1000 - 600);
    const ids = (records) => records.map(({ id }) => id).sort();

    const status = await box.status();
    expect(status.actors).toMatchObject([{ kind: "workflow", party: "wf_live" }]);
    expect([ids(status.stalled_workflows), ids(status.historical_records)]).toEqual([
      ["wf_blank", "wf_other"],
      ["wf_done"],
    ]);
    const aged = await box.status({ env: { ...box.env, FLEET_WORKFLOW_HISTORY_SECS: "60" } });
    expect(ids(aged.historical_records)).toEqual(["wf_blank", "wf_done"]);
    expect((await box.ask("status")).data).not.toHaveProperty("historical_records");
  });

  test("a broken record makes that source partial, by name, and stops nothing", async () => {
    const { box } = fleetWithRepository();
    listed(box);
    box.write(`${RUN}/state.json`, "{");
    const { exitCode, meta } = await box.ask("repo repo");
    expect([exitCode, meta.complete]).toEqual([0, false]);
    expect(meta.sources).toContainEqual({
      name: "delegate",
      status: "partial",
      required: false,
      reason: expect.stringContaining("state.json"),
    });
    expect((await box.fleet("status")).stdout).toContain("source delegate partial");
  });
});
