import { describe, expect, test } from "vitest";
import { CONFIG, herdrComputer } from "../support/computer.js";
import { HERDR_SCHEMA } from "../support/fake-herdr.js";

const [COMPUTER, SITE, DOCS] = ["computer-orchestrator", "project-orchestrator-site", "project-orchestrator-docs"];
const READS = /^(?:ping|session\.snapshot|agent\.get|pane\.process_info)$/;
const changesSince = (herdr, count = 0) =>
  herdr.requests
    .slice(count)
    .map(({ method }) => method)
    .filter((method) => !READS.test(method));
const site = (settings) => (config) => Object.assign(config.projects.site.orchestrator, settings);

describe.skipIf(!HERDR_SCHEMA)("roles in a fake Herdr", () => {
  test("start puts the Computer first, then projects in order, keeps the rest in theirs, and changes nothing the second time", async () => {
    const { pc, herdr } = await herdrComputer({
      isStarted: false,
      edit: (config) => Object.assign(config, { project_order: ["site", "docs"] }),
    });
    herdr.addWorkspace("mail", pc.dir);
    const existing = herdr.addWorkspace("my docs", pc.path("home/Work/docs"));
    herdr.addWorkspace("music", pc.dir);

    const plan = await pc.call("start --dry-run");
    expect(plan).toMatchObject({
      dry_run: true,
      changed: true,
      applied: false,
      roles: [COMPUTER, SITE, DOCS].map((name) => ({ name, launch_status: "pending_start" })),
    });
    expect([changesSince(herdr), pc.ledger()]).toEqual([[], []]);
    expect((await pc.call("check --live")).code).toBe("agent_not_found");

    expect(await pc.call("start")).toMatchObject({
      exitCode: 0,
      success: true,
      computer: { created: true },
      layout: { verified: true },
    });
    expect(herdr.workspaces.map(({ label }) => label)).toEqual(["Work", "site", "my docs", "mail", "music"]);
    expect(herdr.tabs.filter((tab) => tab.workspace_id === existing.workspace_id).map(({ label }) => label)).toEqual([
      "Project-Orchestrator",
      "1",
    ]);
    expect(herdr.paneOf(SITE).env).toEqual({ FLEET_OWNER: "dispatch:desk:site" });
    expect(herdr.prompts.map(({ target }) => target)).toEqual([COMPUTER, SITE, DOCS]);

    const count = herdr.requests.length;
    expect(await pc.call("start")).toMatchObject({ success: true, computer: { created: false } });
    expect((await pc.call("check --live")).roles).toHaveLength(3);
    expect(changesSince(herdr, count)).toEqual([]);
  });

  test("commands that race start each role once", async () => {
    const { pc, herdr } = await herdrComputer({ isStarted: false });
    const results = await Promise.all(
      ["start", "ensure", "ensure", "projects ensure", "start"].map((command) => pc.call(command)),
    );
    expect([results.map(({ stderr }) => stderr).join(""), herdr.panes.length]).toEqual(["", 3]);
  });

  test("a live role with other settings is left running and listed, while missing roles start and nothing is moved", async () => {
    const { pc, herdr } = await herdrComputer({
      isStarted: false,
      edit: site({ launcher: ["codex", "--yolo"], args: ["-m", "big"] }),
    });
    const pane = herdr.occupy(herdr.addWorkspace("site", pc.path("home/Work/site")), "codex", SITE, [
      "codex",
      "-m",
      "big",
    ]);
    expect((await pc.call("start --dry-run")).roles.at(-1)).toMatchObject({
      launch_status: "mismatch_or_unverified",
      observed_argv: [["codex", "-m", "big"]],
    });
    expect(await pc.call("start")).toMatchObject({
      exitCode: 1,
      success: false,
      issues: [{ role: SITE, code: "launch_settings_mismatch" }],
      computer: { created: true },
    });
    expect([herdr.paneOf(SITE), herdr.workspaces[0].label]).toEqual([pane, "site"]);
    pane.occupant.argv = ["/opt/bin/codex", "--yolo", "-m", "big"];
    expect((await pc.call("start")).success).toBe(true);
  });

  test("an agent of another kind or folder under a role's name is left as it is", async () => {
    const { pc, herdr } = await herdrComputer({ isStarted: false });
    herdr.occupy(herdr.addWorkspace("a", pc.path("home/Work/site")), "claude", SITE);
    herdr.occupy(herdr.addWorkspace("b", pc.dir), "codex", DOCS);
    expect((await pc.call("start")).issues.map(({ code }) => code)).toEqual([
      "orchestrator_conflict",
      "orchestrator_conflict",
    ]);
    expect(herdr.prompts.map(({ target }) => target)).toEqual([COMPUTER]);
  });

  test("a wrapper is vouched for by the receipt of its launch, for that very process", async () => {
    const launcher = ["sh", "it's a wrapper.sh", "$HOME"];
    const { pc, herdr } = await herdrComputer({ edit: site({ kind: "claude", launcher }) });
    const pane = herdr.paneOf(SITE);
    expect([pane.occupant.argv, (await pc.call("start")).success]).toEqual([launcher, true]);
    herdr.occupy(pane, "claude", SITE, launcher);
    expect((await pc.call("start")).issues).toMatchObject([{ code: "launch_unverified" }]);
  });

  test("changed settings are previewed, refused while an event is unfinished, and adopted by start alone", async () => {
    const { pc, herdr } = await herdrComputer();
    await pc.submit("e", "note", "");
    pc.edit(site({ kind: "claude" }));
    expect(await pc.call("start --dry-run")).toMatchObject({
      changed: true,
      issues: [{ code: "configuration_busy" }, { code: "orchestrator_conflict" }],
    });
    expect((await pc.call("start")).code).toBe("configuration_busy");
    await pc.reconcile("e", "drop");
    expect((await pc.submit("f")).code).toBe("role_binding_conflict");

    const pane = herdr.paneOf(SITE);
    pane.occupant = undefined;
    expect(await pc.call("start")).toMatchObject({ success: true, configuration: { applied: true } });
    expect(pane.occupant).toMatchObject({ kind: "claude", name: SITE });
    pc.write(CONFIG, "version: 2");
    expect([(await pc.call("start")).exitCode, pc.ledger("registry.adopted").length]).toEqual([2, 2]);
  });

  test("an unnamed idle agent can be adopted, and no other", async () => {
    const { pc, herdr } = await herdrComputer({ isStarted: false });
    const pane = herdr.occupy(herdr.addWorkspace("site", pc.path("home/Work/site")), "codex");
    const adopt = (project) => pc.call(`projects ensure --project ${project} --adopt-pane ${pane.pane_id}`);
    expect((await adopt("docs")).code).toBe("orchestrator_conflict");
    expect([(await adopt("site")).site.adopted, pane.occupant.name]).toEqual([true, SITE]);
  });

  test("an agent that the user starts in a role's old pane is left alone, and the role's own is named again", async () => {
    const { pc, herdr } = await herdrComputer();
    const users = herdr.occupy(herdr.paneOf(SITE), "codex");
    const docs = herdr.paneOf(DOCS);
    docs.occupant.name = undefined;
    expect((await pc.call("start")).success).toBe(true);
    expect([users.occupant.name, docs.occupant.name, herdr.panes.length]).toEqual([undefined, DOCS, 4]);
    await herdr.restart();
    expect((await pc.call("start --dry-run")).roles.map(({ missing }) => missing)).toEqual([false, false, false]);
  });

  test("an agent's tools neither move its role nor show their arguments, but its own folder counts", async () => {
    const { pc, herdr } = await herdrComputer();
    const { occupant } = herdr.paneOf(SITE);
    occupant.children = [{ pid: 7, name: "node", argv: ["node", "mcp.js", "--key", "made-up"], cwd: pc.dir }];
    const started = await pc.call("start");
    expect([started.success, started.layout.roles.at(-1).observed_argv]).toEqual([true, [["codex"]]]);
    expect((await pc.submit("e")).state).toBe("completed");
    occupant.cwd = pc.dir;
    expect((await pc.call("start")).issues).toMatchObject([{ code: "orchestrator_conflict" }]);
  });

  test("projects ensure goes on past a role that it cannot have", async () => {
    const { pc, herdr } = await herdrComputer();
    herdr.occupy(herdr.paneOf(DOCS), "claude", DOCS);
    herdr.paneOf(SITE).occupant = undefined;
    expect(await pc.call("projects ensure")).toMatchObject({
      exitCode: 1,
      docs: { error: { code: "orchestrator_conflict" } },
      site: { created: true },
    });
  });

  test("two workspaces at a project are not guessed between", async () => {
    const { pc, herdr } = await herdrComputer({ isStarted: false });
    for (const label of ["a", "b"]) herdr.addWorkspace(label, pc.path("home/Work/site"));
    expect((await pc.call("projects ensure --project site")).code).toBe("orchestrator_workspace_unresolved");
  });

  test("a pane that Herdr restored as a bare shell is given time to resume, and is then reused", async () => {
    const { pc, herdr } = await herdrComputer();
    await herdr.restart({ resumesAgents: false });
    expect((await pc.call("ensure")).code).toBe("orchestrator_restore_pending");
    pc.write("later.cjs", "const { now } = Date; Date.now = () => now() + 31_000;");
    expect((await pc.call("ensure", { NODE_OPTIONS: `--require ${pc.path("later.cjs")}` })).created).toBe(true);
    expect(herdr.panes).toHaveLength(3);
  });

  test("watch starts the roles, and gives up on one that keeps failing", async () => {
    const { pc, herdr } = await herdrComputer({ isStarted: false, edit: site({ kind: "grok" }) });
    herdr.kindOf = ([program]) => program !== "grok" && program;
    for (const _ of [1, 2, 3])
      expect((await pc.call("projects ensure --project site")).code).toBe("agent_start_input_failed");
    const watch = pc.dispatch("watch");
    await expect.poll(() => watch.seen).toMatch(/"delivery":"idle".*"site":"orchestrator_recovery_required/);
    expect(herdr.panes.filter(({ env }) => env.FLEET_OWNER).map(({ occupant }) => occupant?.name)).toEqual([
      undefined,
      COMPUTER,
      DOCS,
    ]);
  });
});
