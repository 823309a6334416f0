import { describe, expect, test } from "vitest";
import { CONFIG, computer, herdrComputer, STATE, shell } from "../support/computer.js";
import { HERDR_SCHEMA } from "../support/fake-herdr.js";

const STAGES = ["ready", "consume", "project-consume", "computer-complete"];

/** The deadline passes for this one command, which records that. */
function afterDeadline(pc) {
  pc.write("later.cjs", "const { now } = Date; Date.now = () => now() + 601_000;");
  return pc.call("pump", { NODE_OPTIONS: `--require ${pc.path("later.cjs")}` });
}

test("a missing Herdr is an error, and never a fallback", async () => {
  const pc = computer({ kind: "codex" });
  for (const command of ["start", "ensure", "pump", "check --live"])
    expect(await pc.call(command)).toMatchObject({ exitCode: 1, code: "herdr_unavailable" });
  expect(await pc.submit("e")).toMatchObject({ exitCode: 1, code: "herdr_unavailable", state: "queued" });
  expect(pc.runs()).toEqual([]);
});

describe.skipIf(!HERDR_SCHEMA)("through a fake Herdr", () => {
  test("each hop is a short prompt with its own nonce, which is never stored or listed", async () => {
    const { pc, herdr } = await herdrComputer({
      tasks: { t: shell('echo "$HERDR_PANE_ID" > pane', { input_env: ["BIG"] }) },
    });
    const record = await pc.submit("e", "t", "--wait", { BIG: "x".repeat(8000) });
    expect(record).toMatchObject({ exitCode: 0, state: "completed" });
    const hops = herdr.prompts.filter(({ stage }) => stage);
    expect(hops.map(({ stage, target }) => [stage, target])).toEqual(
      STAGES.map((stage) => [
        stage,
        stage === "project-consume" ? "project-orchestrator-site" : "computer-orchestrator",
      ]),
    );
    expect(new Set(hops.map(({ nonce }) => nonce)).size).toBe(4);
    const shown = pc.read(`${STATE}/ledger.jsonl`) + JSON.stringify([record, await pc.call("event list")]);
    for (const { nonce, text } of hops) expect([shown.includes(nonce), text.length < 1000]).toEqual([false, true]);
    expect((await pc.call(`event status --nonce ${hops[2].nonce}`)).event_id).toBe("e");
    expect(pc.read("home/Work/site/pane").trim()).toBe(herdr.shells[2].pane.pane_id);
    await expect.poll(() => herdr.panes).toHaveLength(3);
  });

  test("an event's id attaches no file to a prompt", async () => {
    const { pc, herdr } = await herdrComputer();
    expect(await pc.submit("see@~/note.txt")).toMatchObject({ state: "completed" });
    const named = herdr.prompts.filter(({ text }) => text.includes("note.txt"));
    expect(named.map(({ text }) => text.includes("@"))).toEqual([false, false, false]);
  });

  test("the callbacks carry an event through with nothing else running, and the probe needs only the Computer role", async () => {
    const { pc, sent } = await herdrComputer();
    await pc.call("event submit --diagnostic read-only-probe --event-id probe");
    await pc.submit("e", "note", "");
    expect((await pc.call("pump")).exitCode).toBe(0);
    await expect
      .poll(async () => [(await pc.event("probe")).state, (await pc.event("e")).state])
      .toEqual(["completed", "completed"]);
    expect(STAGES.map((stage) => sent(stage).length)).toEqual([1, 2, 1, 1]);
  });

  test("they do so too when an agent's turn lasts longer than its callback", async () => {
    const { pc, herdr } = await herdrComputer();
    herdr.onPrompt = ({ target }) => {
      herdr.paneOf(target).occupant.status = "working";
      return "obey";
    };
    await pc.submit("e", "note", "--wait --timeout 0");
    for (const count of [1, 2, 3, 4]) {
      await expect.poll(() => herdr.shells).toHaveLength(count);
      await herdr.shells.at(-1).child;
      // The Computer role's turn over `consume` lasts until the handler has ended.
      if (count !== 2) herdr.paneOf("computer-orchestrator").occupant.status = "idle";
    }
    expect([(await pc.event("e")).state, pc.runs()]).toEqual(["completed", ["e"]]);
  });

  test("a built-in Computer role can deliver to an agent, and the other way round", async () => {
    for (const role of [(config) => config.computer, (config) => config.projects.site]) {
      const { pc } = await herdrComputer({
        edit: (config) => Object.assign(role(config).orchestrator, { kind: "builtin" }),
      });
      expect([(await pc.submit("e")).state, pc.runs()]).toEqual(["completed", ["e"]]);
    }
  });

  test("a wrong, used or misplaced nonce changes nothing, nor does a caller from outside the role's pane", async () => {
    const { pc, herdr, prompted, firstOf } = await herdrComputer();
    firstOf("computer-complete", "lose");
    const waiting = pc.submit("e");
    const last = await prompted("computer-complete");
    await expect
      .poll(async () => [herdr.panes.length, (await pc.event("e")).computer_return.state])
      .toEqual([3, "submitted"]);
    const before = pc.ledger().length;
    const pane = herdr.paneOf("computer-orchestrator");
    const attempts = [
      [(await prompted("consume")).obey(), "event_conflict"],
      [(await prompted("project-consume")).obey(), "event_conflict"],
      [herdr.run(pane, last.command.replace(last.nonce, "0".repeat(36))), "event_conflict"],
      [herdr.run(pane, last.command.replace("computer-complete", "consume")), "event_conflict"],
      [herdr.run(herdr.paneOf("project-orchestrator-site"), last.command), "role_owner_conflict"],
      [last.obey({ HERDR_ENV: "" }), "role_owner_conflict"],
    ];
    for (const [attempt, code] of attempts)
      expect(await attempt).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(`^${code}: `) });
    expect([pc.ledger().length, herdr.panes.length]).toEqual([before, 3]);

    // The same answer twice at once, from a pane that has been moved, while the YAML is half edited.
    pane.aliases = ["w0:p0"];
    pc.write(CONFIG, "version: [");
    await Promise.all([1, 2].map(() => last.obey({ HERDR_PANE_ID: "w0:p0" })));
    expect([(await waiting).state, pc.runs(), pc.ledger("hop.accepted").length]).toEqual(["completed", ["e"], 4]);
  });

  test.each(STAGES)(
    "a %s prompt that is lost but acknowledged becomes uncertain, is not resent, and a late answer counts",
    async (stage) => {
      const { pc, sent, prompted, firstOf } = await herdrComputer();
      firstOf(stage, "lose");
      const waiting = pc.submit("e");
      const lost = await prompted(stage);
      await afterDeadline(pc);
      expect(await waiting).toMatchObject({ exitCode: 1, code: "delivery_unknown" });
      await pc.call("pump");
      expect(sent(stage)).toHaveLength(1);
      expect((await lost.obey()).exitCode).toBe(0);
      expect([(await pc.submit("e")).state, pc.runs()]).toEqual(["completed", ["e"]]);
    },
  );

  test.each(STAGES)("after a resend of %s the old nonce is dead, and the handler still runs once", async (stage) => {
    const { pc, prompted, firstOf } = await herdrComputer();
    firstOf(stage, "lose");
    await pc.submit("e", "note", "");
    await pc.call("pump");
    const lost = await prompted(stage);
    const resent = await (stage === "ready"
      ? pc.call("event reconcile-readiness --confirmed --decision resend --reason lost")
      : pc.reconcile("e", "resend"));
    expect(resent.exitCode).toBe(0);
    expect((await lost.obey()).stderr).toContain("event_conflict");
    expect([(await pc.submit("e")).state, pc.runs()]).toEqual(["completed", ["e"]]);
  });

  test("the deadline is the registry's, and an uncertain hop keeps no other event waiting", async () => {
    const { pc, firstOf } = await herdrComputer({
      edit: (config) => Object.assign(config.runtime, { hop_timeout_seconds: 1 }),
    });
    firstOf("consume", "lose");
    await pc.submit("lost", "note", "");
    await pc.submit("next", "note", "");
    pc.dispatch("watch");
    await expect.poll(async () => (await pc.event("next")).state).toBe("completed");
    expect([await pc.event("lost"), pc.runs()]).toMatchObject([
      { state: "delivery_unknown", uncertainty: { reason: "unanswered" } },
      ["next"],
    ]);
  });

  test.each(["project-consume", "computer-complete"])(
    "dropping an event that is stuck at %s frees the project and the computer",
    async (stage) => {
      const { pc, prompted, firstOf } = await herdrComputer();
      firstOf(stage, "lose");
      await pc.submit("stuck", "note", "");
      await pc.call("pump");
      const lost = await prompted(stage);
      await pc.reconcile("stuck", "drop");
      expect((await pc.submit("next")).state).toBe("completed");
      expect([(await lost.obey()).exitCode, (await pc.event("stuck")).state]).toEqual([1, "failed"]);
    },
  );

  test("a prompt that is delivered but reported stalled completes, and is sent once", async () => {
    const { pc, herdr, sent } = await herdrComputer();
    herdr.onPrompt = () => "stall";
    expect([(await pc.submit("e")).exitCode, pc.runs(), STAGES.map((stage) => sent(stage).length)]).toEqual([
      0,
      ["e"],
      [1, 1, 1, 1],
    ]);
  });

  test("a prompt that was refused before any typing is queued again", async () => {
    const { pc, firstOf } = await herdrComputer();
    firstOf("consume", "agent_not_ready");
    expect([(await pc.submit("e")).state, pc.ledger("hop.refused").length]).toEqual(["completed", 1]);
  });

  test("a busy or blocked agent is not prompted, and an idle one proves no result", async () => {
    const { pc, herdr, sent } = await herdrComputer();
    const { occupant } = herdr.paneOf("computer-orchestrator");
    await pc.submit("e", "held", "");
    for (const status of ["working", "blocked"]) {
      occupant.status = status;
      expect(await pc.call("pump")).toMatchObject({ state: "waiting_for_agent", agent_status: status });
    }
    expect(sent("ready")).toEqual([]);
    const waiting = pc.submit("e", "held");
    occupant.status = "done";
    await expect.poll(() => pc.runs()).toEqual(["e"]);
    await pc.call("pump");
    expect((await pc.event("e")).state).toBe("accepted");
    pc.release();
    expect((await waiting).state).toBe("completed");
  });

  test.each([
    ["Herdr restarts", (herdr) => herdr.restart()],
    ["the agent exits", (herdr) => Object.assign(herdr.paneOf("project-orchestrator-site"), { occupant: undefined })],
    [
      "the agent is restarted in the same terminal",
      (herdr) => herdr.occupy(herdr.paneOf("project-orchestrator-site"), "codex", "project-orchestrator-site"),
    ],
  ])("when %s, the old hop is uncertain and its answer is refused", async (_, replace) => {
    const { pc, herdr, prompted, firstOf } = await herdrComputer();
    firstOf("project-consume", "lose");
    const waiting = pc.submit("e");
    const stale = await prompted("project-consume");
    await expect.poll(() => herdr.panes).toHaveLength(3);
    await replace(herdr);
    expect(await waiting).toMatchObject({ code: "delivery_unknown", uncertainty: { reason: "role_replaced" } });
    expect([(await pc.call("start")).success, herdr.panes.length]).toEqual([true, 3]);
    expect([(await stale.obey()).stderr, pc.runs()]).toEqual([expect.stringContaining("replaced"), []]);
    await pc.reconcile("e", "resend");
    expect([(await pc.submit("e")).state, pc.runs()]).toEqual(["completed", ["e"]]);
  });

  test("a handler's result is recorded while Herdr is down, and returned once it is back", async () => {
    const { pc, herdr } = await herdrComputer();
    const waiting = pc.submit("e", "held");
    await expect.poll(() => pc.runs()).toEqual(["e"]);
    await herdr.stop();
    pc.release();
    await pc.logged("handler.ended");
    await herdr.restart();
    await pc.call("ensure");
    expect((await waiting).state).toBe("completed");
  });

  test("a Herdr that hangs holds up neither a handler's timeout nor a caller's", async () => {
    const { pc, herdr } = await herdrComputer({ tasks: { slow: shell("sleep 12", { timeout_seconds: 3 }) } });
    await pc.submit("slow", "slow", "--wait --timeout 0");
    await pc.logged("handler.claimed");
    herdr.beforeReply = () => new Promise(() => {});
    expect((await pc.submit("other", "docs/note", "--wait --timeout 1")).stderr).toContain("has not answered yet");
    expect((await pc.logged("handler.ended")).outcome.result.outcome).toBe("timeout");
  });

  test("readiness is asked for again when the rules change", async () => {
    const { pc, sent } = await herdrComputer();
    await pc.submit("a");
    await pc.submit("b");
    expect(sent("ready")).toHaveLength(1);
    pc.write("home/Work/AGENTS.md", "New rules");
    await pc.submit("c");
    expect(sent("ready")).toHaveLength(2);
  });

  test("a callback that is killed before its claim is a named uncertainty, and one killed after it loses nothing", async () => {
    const { pc, herdr, prompted, firstOf } = await herdrComputer();
    const killCallback = () =>
      process.kill(
        pc.ledger("hop.accepted").findLast(({ stage }) => stage === "project-consume").process.pid,
        "SIGKILL",
      );
    firstOf("project-consume", "lose");
    const waiting = pc.submit("e", "held");
    const prompt = await prompted("project-consume");
    await pc.claimAs("neighbour", "home/Work/site");
    await prompt.obey();
    await pc.logged("task.held");
    killCallback();
    expect((await waiting).uncertainty.reason).toBe("callback_died");

    await pc.ask("release home/Work/site --owner neighbour");
    await pc.reconcile("e", "resend");
    const again = pc.submit("e", "held");
    await expect.poll(() => pc.runs()).toEqual(["e"]);
    killCallback();
    await herdr.shells.at(-1).child;
    pc.release();
    expect([(await again).state, pc.runs()]).toEqual(["completed", ["e"]]);
  });
});
