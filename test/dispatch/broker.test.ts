import fs from "node:fs";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { CONFIG, DISPATCH, herdrComputer, STATE } from "../support/computer.js";
import { HERDR_SCHEMA } from "../support/fake-herdr.js";

const SOCKET = `${STATE}/dispatch.sock`;
const start = (id, more = "") =>
  `broker dispatch --confirmed --task-id ${id} --kind claude --cwd home/Work/site ${more}`.trim();

async function daemonOf(pc, more = "") {
  const daemon = pc.dispatch(`daemon ${more}`.trim());
  await expect.poll(() => daemon.seen).toContain("listening");
  return { daemon };
}

describe.skipIf(!HERDR_SCHEMA)("the broker, with a fake Herdr", () => {
  test.each(["with no daemon", "through the daemon"])("a worker is started once and observed, %s", async (way) => {
    const { pc, herdr } = await herdrComputer({ isStarted: false });
    if (way.startsWith("through")) await daemonOf(pc);
    const { task } = await pc.call(
      start("t1", "--agent-arg=--model --agent-arg x --discord-thread-id 9"),
      {},
      { input: "secret plan" },
    );
    expect(task).toMatchObject({
      task_id: "t1",
      state: "working",
      agent_name: expect.stringMatching(/^oa-t1-\w{6}$/),
      cwd: pc.path("home/Work/site"),
    });
    const pane = herdr.paneOf(task.agent_name);
    expect([pane.occupant.argv, herdr.prompts[0].text]).toEqual([["claude", "--model", "x"], "secret plan"]);
    expect(pc.read(`${STATE}/ledger.jsonl`)).not.toContain("secret plan");
    expect((await pc.call(start("t1", "--prompt again"))).code).toBe("task_exists");
    expect((await pc.call(start("t2", `--prompt p --layout pane --target-pane-id ${pane.pane_id}`))).task.tab_id).toBe(
      pane.tab_id,
    );

    expect((await pc.call("health")).herdr.type).toBe("pong");
    expect((await pc.call("dispatch snapshot")).snapshot.agents).toHaveLength(2);
    expect((await pc.call("broker tasks")).tasks.map(({ task_id }) => task_id)).toEqual(["t1", "t2"]);
    expect((await pc.call("wait --task-id t1")).task.state).toBe("idle");
    expect((await pc.call("read --task-id t1")).read.read.text).toBe(`screen of ${pane.pane_id}`);
    expect((await pc.call("status --task-id t3")).code).toBe("task_not_found");

    const first = await pc.call("history --discord-thread-id 9 --limit 2");
    const rest = await pc.call(`history --task-id t1 --before ${first.next_before}`);
    expect([...first.events, ...rest.events].map(({ state }) => state)).toEqual([
      "idle",
      "working",
      "agent_started",
      "layout_created",
      "requested",
    ]);
    const availability = async () => (await pc.call("result --task-id t1")).live.availability;
    expect(await availability()).toBe("agent_present");
    pane.occupant = undefined;
    expect(await availability()).toBe("original_agent_missing");
    await herdr.stop();
    expect(await availability()).toBe("unavailable");
  });

  test("what may not be started is refused before Herdr opens anything", async () => {
    const { pc, herdr } = await herdrComputer({ isStarted: false });
    fs.symlinkSync(pc.dir, pc.path("home/Work/out"));
    const refused = [
      [start("t").replace(" --confirmed", ""), "confirmation_required"],
      [start("t", "--cwd home/Work/out"), "path_not_allowed"],
      [start("t", "--cwd nowhere"), "path_not_found"],
      [start("t", "--agent-name project-orchestrator-x"), "agent_name_in_use"],
      [start("t", "--layout tab"), "invalid_request"],
      [start("t", "--prompt \u001b[201~"), "invalid_request"],
    ];
    for (const [command, code] of refused)
      expect(await pc.call(command, {}, { input: "p" }), command).toMatchObject({ exitCode: 1, code });
    expect(herdr.panes).toEqual([]);
  });

  test("the daemon has a private socket, speaks the protocol to a client with no config, and moves events", async () => {
    const { pc } = await herdrComputer();
    await daemonOf(pc, "--allowed-root home/Work/docs");
    expect(fs.statSync(pc.path(SOCKET)).mode & 0o777).toBe(0o600);
    const say = async (line) => JSON.parse(await text(connect(pc.path(SOCKET)).end(line)));
    expect(await say('{"id":7,"op":"history","params":{"task_id":null}}\n')).toMatchObject({
      id: 7,
      result: { events: [] },
    });
    expect([(await say("{\n")).error.code, (await say('{"op":"orchestrator_event"}\n')).error.code]).toEqual([
      "invalid_json",
      "unknown_operation",
    ]);
    await pc.submit("e", "note", "");
    await expect.poll(async () => (await pc.event("e")).state).toBe("completed");
    fs.rmSync(pc.path(CONFIG));
    expect((await pc.call(start("t", "--prompt p"))).code).toBe("path_not_allowed");
  });

  test("a second daemon leaves the first its socket, and a dead one is replaced, here under its alias", async () => {
    const { pc } = await herdrComputer({ isStarted: false });
    const { daemon } = await daemonOf(pc);
    expect(await pc.call("daemon")).toMatchObject({ exitCode: 1, code: "broker_running" });
    expect((await pc.call("daemon --state-dir elsewhere")).exitCode).toBe(2);
    expect((await pc.call(`broker --socket ${SOCKET} tasks`)).tasks).toEqual([]);
    daemon.kill("SIGKILL");
    await daemon;
    expect((await pc.call(`broker --socket ${SOCKET} tasks`)).code).toBe("broker_unavailable");
    fs.symlinkSync(DISPATCH, pc.path("herdr-dispatchd"));
    const alias = pc.run(pc.path("herdr-dispatchd"), []);
    await expect.poll(() => alias.seen).toContain("listening");
    alias.kill("SIGTERM");
    expect([(await alias).exitCode, pc.exists(SOCKET)]).toEqual([0, false]);
  });

  test("server-watch starts Herdr only when nothing listens", async () => {
    const { pc, herdr } = await herdrComputer({ isStarted: false });
    pc.write("bin/herdr", '#!/bin/sh\necho "$* ${HERDR_SESSION-default}" >> "$HOME/launches"\n', 0o755);
    expect(await pc.call("server-watch --once")).toMatchObject({ exitCode: 0, launched: false });
    await herdr.stop();
    const once = pc.call("server-watch --once", { HERDR_SESSION: "other" });
    await expect.poll(() => pc.lines("home/launches")).toEqual(["server default"]);
    await herdr.listen();
    expect(await once).toMatchObject({ exitCode: 1, launched: true });
  });
});
