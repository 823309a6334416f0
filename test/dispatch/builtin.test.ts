import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { calendarAt, freeze } from "../../src/commands/freeze.js";
import { CONFIG, computer, DISPATCH, STATE, shell } from "../support/computer.js";
import { isAlive } from "../support/sandbox.js";

describe("submitting", () => {
  test("--wait drives every hop with no daemon, and the handler runs once at the repository's root", async () => {
    const pc = computer({ tasks: { talk: shell("pwd; echo oops > /dev/stderr") } });
    const record = await pc.submit("e1", "talk");
    expect(record).toMatchObject({
      exitCode: 0,
      stderr: "",
      state: "completed",
      result: { exit_code: 0 },
      project_delivery: { state: "completed" },
      computer_return: { state: "accepted" },
    });
    expect(fs.readFileSync(record.result.log, "utf8").split("\n").sort()).toEqual(
      ["", pc.path("home/Work/site"), "oops"].sort(),
    );
    expect(record.transitions.map(({ to }) => to)).toEqual(["queued", "sending", "accepted", "completed"]);
    const hops = pc.ledger("hop.accepted");
    expect(hops.map(({ stage }) => stage)).toEqual(["ready", "consume", "project-consume", "computer-complete"]);
    expect(new Set(hops.map(({ nonceHash }) => nonceHash)).size).toBe(4);
    expect(await pc.submit("e1", "talk")).toEqual(record);
    expect((await pc.ask("claims")).data.claims).toEqual([]);
  });

  test("twenty simultaneous submits of one id run the handler once", async () => {
    const pc = computer();
    const records = await Promise.all(Array.from({ length: 20 }, () => pc.submit("same")));
    expect(records.map(({ exitCode, state }) => `${exitCode} ${state}`)).toEqual(Array(20).fill("0 completed"));
    expect([pc.runs(), pc.ledger("handler.claimed").length]).toEqual([["same"], 1]);
    expect(fs.readdirSync(pc.path("home/.local/state/workspace-orchestrator/runs"))).toHaveLength(1);
  });

  test("inputs freeze at the first submit, stay text, and are all of the submitter's environment that a handler sees", async () => {
    const entrypoint = [
      "sh",
      "-c",
      'printf "%s|" "$@" "$MODE" "${NOTE-unset}" "${SECRET-unset}" "$DAG_RUN_ARTIFACTS_DIR" > seen',
      "sh",
      "${date}",
      "m=${env:MODE}",
      "${other}",
    ];
    const pc = computer({ tasks: { t: { entrypoint, scope: "s", input_env: ["MODE", "NOTE"] } } });
    const MODE = "a b; $(touch x) ${date} $& é";
    const queued = await pc.submit("e", "t", "", { MODE, SECRET: "hush", DAG_RUN_ARTIFACTS_DIR: "/artifacts" });
    expect([queued.state, pc.ledger("hop.sent")]).toEqual(["queued", []]);
    const done = await pc.submit("e", "t", "--wait", { SECRET: "hush", NOTE: "late" });
    expect(done).toMatchObject({ state: "completed", payload: queued.payload });
    expect(pc.read("home/Work/site/seen")).toBe(
      `${queued.payload.trigger_date}|m=${MODE}|\${other}|${MODE}||unset|/artifacts|`,
    );
    expect(pc.read(`${STATE}/ledger.jsonl`)).not.toContain("hush");
  });

  test("an input that is missing or too large is refused, and nothing is recorded", async () => {
    const pc = computer({
      tasks: { t: shell("true", { verify_entrypoint: ["echo", "${env:A}"], input_env: ["A", "B", "C", "D", "E"] }) },
    });
    const full = "é".repeat(4096);
    for (const [env, cause] of [
      [{ A: "" }, "needs A"],
      [{ A: `${full}x` }, "limit is 8192"],
      [{ A: full, B: full, C: full, D: full, E: "x" }, "limit is 32768"],
    ]) {
      expect(await pc.submit("e", "t", "", env)).toMatchObject({
        exitCode: 1,
        code: "invalid_request",
        stderr: expect.stringContaining(cause),
      });
    }
    expect(pc.ledger("task.submitted")).toEqual([]);
    expect((await pc.submit("e", "t", "", { A: full, B: full, C: full, D: full })).exitCode).toBe(0);
  });

  test.each([
    ["2027-01-04T06:59:59Z", "2027-01-04", "morning"],
    ["2027-01-04T07:00:00Z", "2027-01-04", "afternoon"],
    ["2027-01-04T13:00:00Z", "2027-01-04", "evening"],
    ["2027-01-04T16:00:00Z", "2027-01-05", "morning"],
  ])("%s in Taipei is %s, %s", (instant, trigger_date, trigger_slot) => {
    const adoption = { digest: "", registry: { timezone: "Asia/Taipei", paths: {} } };
    expect(
      freeze(adoption, { project: "workspace-check", task: "read-only-probe" }, {}, Date.parse(instant)),
    ).toMatchObject({ trigger_date, trigger_slot });
  });

  test("an id cannot be used for another task, or for one that has changed", async () => {
    const pc = computer();
    await pc.submit("e");
    expect(await pc.submit("e", "docs/note")).toMatchObject({ exitCode: 1, code: "event_conflict" });
    expect((await pc.call("event status --event-id e --project docs")).code).toBe("event_conflict");
    pc.edit((config) => config.projects.site.tasks.note.entrypoint.push("more"));
    expect(await pc.submit("e")).toMatchObject({ exitCode: 1, code: "event_conflict" });
    expect([(await pc.event("e")).state, pc.runs()]).toEqual(["completed", ["e"]]);
  });

  test("--dagu names the event after the run, so that a retry meets it", async () => {
    const pc = computer();
    const step = (words, env = { DAG_NAME: "nightly", DAG_RUN_ID: "r1" }) =>
      pc.call(`event ${words} --project site --task note --dagu`, env);
    for (const words of ["submit --wait", "submit --wait", "status", "verify"])
      expect(await step(words)).toMatchObject({ exitCode: 0, event_id: "desk:nightly:r1:site:note" });
    expect(pc.runs()).toHaveLength(1);
    expect(await step("submit", {})).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("DAG_NAME") });
  });

  test("the probe reads the Computer home's rules, and has no project hop", async () => {
    const pc = computer();
    const record = await pc.call("event submit --diagnostic read-only-probe --event-id p --wait");
    expect(record).toMatchObject({ exitCode: 0, state: "completed" });
    expect(record).not.toHaveProperty("project_delivery");
    expect(JSON.parse(fs.readFileSync(record.result.log, "utf8"))).toMatchObject({
      cwd: pc.path("home/Work"),
      agents_sha256: expect.stringMatching(/^\w{64}$/),
    });
  });

  test("the list has every event, newest first, under any id", async () => {
    const pc = computer();
    for (const id of ["__proto__", 'a"b', "c"]) await pc.submit(id, "note", id === "c" ? "" : "--wait");
    const idsOf = async (more) => Object.keys((await pc.call(`event list ${more}`.trim())).events);
    expect([await idsOf(""), await idsOf("--limit 2"), await idsOf("--unfinished")]).toEqual([
      ["c", 'a"b', "__proto__"],
      ["c", 'a"b'],
      ["c"],
    ]);
  });
});

describe("handlers", () => {
  test("one that fails fails the event, and is not run again", async () => {
    const pc = computer({ tasks: { bad: shell("echo ran >> runs; exit 3") } });
    for (const _ of [1, 2])
      expect(await pc.submit("e", "bad")).toMatchObject({
        exitCode: 1,
        code: "event_failed",
        state: "failed",
        result: { exit_code: 3 },
      });
    expect(pc.runs()).toEqual(["ran"]);
  });

  test("a missing program fails the event with no claim, and frees the project", async () => {
    const pc = computer({ tasks: { gone: { entrypoint: ["./nothing"], scope: "s" } } });
    expect(await pc.submit("e", "gone")).toMatchObject({
      state: "failed",
      stderr: expect.stringContaining("./nothing, is not an executable file"),
    });
    expect(pc.ledger("handler.claimed")).toEqual([]);
    expect((await pc.submit("next")).state).toBe("completed");
  });

  test("a same_day task whose day has passed runs nothing", async () => {
    const pc = computer({ tasks: { today: shell("touch ran", { same_day: true }) } });
    pc.write("yesterday.cjs", "const { now } = Date; Date.now = () => now() - 2 * 86_400_000;");
    const { payload } = await pc.submit("e", "today", "", { NODE_OPTIONS: `--require ${pc.path("yesterday.cjs")}` });
    expect(payload.trigger_date < calendarAt(Date.now(), "UTC").date).toBe(true);
    expect(await pc.submit("e", "today")).toMatchObject({ state: "failed", result: { outcome: "not_started" } });
    expect(pc.exists("home/Work/site/ran")).toBe(false);
  });

  test("one that runs past its timeout is stopped with all it started, and an operator may still say how it came out", async () => {
    const pc = computer({ tasks: { slow: shell("setsid sleep 600 & echo $! > child; wait", { timeout_seconds: 1 }) } });
    expect(await pc.submit("e", "slow")).toMatchObject({ code: "event_failed", result: { outcome: "timeout" } });
    expect(isAlive(Number(pc.read("home/Work/site/child")))).toBe(false);
    expect((await pc.submit("next")).state).toBe("completed");
    pc.write("result.json", { checked: true });
    expect((await pc.reconcile("e", "resend")).code).toBe("event_conflict");
    expect(await pc.reconcile("e", "completed", "--result-file result.json")).toMatchObject({
      state: "completed",
      result: { checked: true },
    });
  });

  test("projects run in parallel, one event each, in the order submitted", async () => {
    const pc = computer();
    for (const [id, task] of [
      ["s1", "held"],
      ["s2", "note"],
      ["s3", "note"],
      ["d1", "docs/held"],
    ])
      await pc.submit(id, task, "");
    await pc.call("pump");
    await expect.poll(() => [pc.runs(), pc.runs("docs")]).toEqual([["s1"], ["d1"]]);
    expect(await pc.submit("s3", "note", "--wait --timeout 0")).toMatchObject({
      exitCode: 1,
      code: "timeout",
      waiting: { reason: "project_busy" },
    });
    expect((await pc.reconcile("s1", "drop")).stderr).toContain("still running");
    pc.release();
    expect([(await pc.submit("s3")).state, pc.runs()]).toEqual(["completed", ["s1", "s2", "s3"]]);
  });

  test("one holds its workspace as its project's party, and against another party's claim the event queues", async () => {
    const pc = computer();
    await pc.claimAs("neighbour", "home/Work/site");
    const waiting = pc.submit("e", "held");
    await pc.logged("task.held");
    expect((await pc.event("e")).waiting).toMatchObject({
      reason: "workspace_occupied",
      detail: expect.stringContaining('"neighbour"'),
    });
    await pc.ask("release home/Work/site --owner neighbour");
    await expect.poll(() => pc.runs()).toEqual(["e"]);
    expect((await pc.status()).claims).toMatchObject([{ kind: "handler", party: "dispatch:desk:site", event_id: "e" }]);
    expect((await pc.ask("claim home/Work/site --owner neighbour")).exitCode).toBe(4);
    pc.release();
    expect(await waiting).toMatchObject({ state: "completed", stderr: expect.stringContaining("Waiting: ") });
    expect(pc.ledger("task.held")).toHaveLength(1);
  });

  test("one that outlives a killed caller has its result recorded, with no other command run", async () => {
    const pc = computer();
    const caller = pc.dispatch("event submit --project site --task held --event-id e --wait");
    await expect.poll(() => pc.runs()).toEqual(["e"]);
    caller.kill("SIGKILL");
    pc.release();
    await pc.logged("hop.accepted", 4);
    expect((await pc.event("e")).state).toBe("completed");
  });

  test("its timeout holds though its caller dies as it starts", async () => {
    const killCaller = "kill -9 $(cat caller); sleep 600";
    const pc = computer({ tasks: { slow: shell(killCaller, { timeout_seconds: 1 }) } });
    const caller = pc.dispatch("event submit --project site --task slow --event-id e --wait");
    pc.write("home/Work/site/caller", String(caller.pid));
    expect((await caller).signal).toBe("SIGKILL");
    expect((await pc.logged("handler.ended")).outcome.result.outcome).toBe("timeout");
  });

  test("one that another handler asked for outlives that one's timeout", async () => {
    const inner = "event submit --project docs --task held --event-id inner --wait".split(" ");
    const nest = { entrypoint: [process.execPath, DISPATCH, ...inner], scope: "s", timeout_seconds: 3 };
    const pc = computer({ tasks: { nest } });
    expect((await pc.submit("outer", "nest")).result.outcome).toBe("timeout");
    pc.release("docs");
    expect((await pc.submit("inner", "docs/held")).state).toBe("completed");
  });

  test("whichever process starts it, it has its submitter's PATH and respects the adopted home's claims", async () => {
    const pc = computer({ tasks: { tool: { entrypoint: ["mytool"], scope: "s" } } });
    pc.write("tools/mytool", '#!/bin/sh\necho "$HERDBOOK_HOME" >> runs');
    fs.chmodSync(pc.path("tools/mytool"), 0o755);
    const own = { HERDBOOK_HOME: pc.path("own-home") };
    await pc.call("start");
    expect((await pc.submit("e", "tool", "", own)).code).toBe("deployment_changed");
    await pc.call("start", own);
    await pc.submit("e", "tool", "", { ...own, PATH: `${pc.path("tools")}:${pc.env.PATH}` });
    const pump = () => pc.call("pump", { HERDBOOK_HOME: undefined });
    Object.assign(pc.env, own);
    await pc.claimAs("neighbour", "home/Work/site");
    await pump();
    expect((await pc.event("e")).waiting.reason).toBe("workspace_occupied");
    await pc.ask("release home/Work/site --owner neighbour");
    await pump();
    await expect.poll(() => pc.runs()).toEqual([own.HERDBOOK_HOME]);
    expect(fs.readdirSync(pc.path(`${STATE}/environments`))).toEqual([]);
  });

  test("one that is killed outright is uncertain, is never run again, and holds its project until it is reconciled", async () => {
    const pc = computer();
    const waiting = pc.submit("e", "held");
    await expect.poll(() => pc.runs()).toEqual(["e"]);
    process.kill(-pc.ledger("handler.claimed")[0].process.pid, "SIGKILL");
    expect(await waiting).toMatchObject({
      exitCode: 1,
      code: "delivery_unknown",
      uncertainty: { reason: "handler_lost" },
    });
    expect((await pc.submit("next", "note", "--wait --timeout 0")).waiting.detail).toContain("is uncertain");
    expect((await pc.reconcile("e", "resend")).stderr).toContain("never run again");
    expect(await pc.reconcile("e", "drop")).toMatchObject({ state: "failed", reconciliation: { reason: "inspected" } });
    expect([(await pc.submit("next")).state, pc.runs()]).toEqual(["completed", ["e", "next"]]);
  });
});

describe("verifying", () => {
  test.each([
    ["SIGKILL", "timeout"],
    ["SIGTERM", "interrupted"],
  ])("after %s to its caller, a verifier is stopped and recorded as %s", async (signal, outcome) => {
    const verify_entrypoint = ["sh", "-c", "echo $$ > runs; exec sleep 600"];
    const timeout_seconds = outcome === "timeout" ? 3 : 600;
    const pc = computer({ tasks: { t: shell("true", { verify_entrypoint, timeout_seconds }) } });
    await pc.submit("e", "t");
    const caller = pc.dispatch("event verify --event-id e");
    await expect.poll(() => pc.runs()).toHaveLength(1);
    caller.kill(signal);
    expect(await pc.logged("task.verified")).toMatchObject({ passed: false, result: { outcome } });
    expect(isAlive(Number(pc.runs()[0]))).toBe(false);
  });

  test("the outcome is recorded, the verifier gets the frozen inputs, and its output stays out of the JSON", async () => {
    const verify_entrypoint = ["sh", "-c", 'echo "checking $1 $A"; test -e artifact', "sh", "${env:A}"];
    const pc = computer({ tasks: { t: shell("true", { verify_entrypoint, input_env: ["A"] }) } });
    await pc.submit("e", "t", "", { A: "frozen" });
    const verify = () => pc.call("event verify --event-id e", { A: "changed" });
    expect((await verify()).code).toBe("event_conflict");
    await pc.submit("e", "t");
    expect(await verify()).toMatchObject({
      exitCode: 1,
      code: "verification_failed",
      stderr: expect.stringContaining("checking frozen frozen"),
    });
    expect((await pc.event("e")).verification.passed).toBe(false);
    pc.write("home/Work/site/artifact");
    expect(await verify()).toMatchObject({ exitCode: 0, verification: "project verifier passed" });
    expect((await pc.event("e")).verification.passed).toBe(true);
  });

  test("a verifier has the task's timeout, and a task with none says so", async () => {
    const pc = computer({ tasks: { t: shell("true", { verify_entrypoint: ["sleep", "600"], timeout_seconds: 2 }) } });
    await Promise.all([pc.submit("slow", "t"), pc.submit("plain", "docs/note")]);
    expect(await pc.call("event verify --event-id slow")).toMatchObject({
      exitCode: 1,
      result: { outcome: "timeout" },
    });
    expect(await pc.call("event verify --event-id plain")).toMatchObject({
      exitCode: 0,
      verification: "registered task has no extra verifier",
    });
  });
});

describe("changing the YAML", () => {
  test("is adopted with the next event, but not while one is unfinished, which then waits", async () => {
    const pc = computer();
    await pc.submit("old", "note", "");
    const original = pc.read(CONFIG);
    pc.edit((config) => Object.assign(config.projects.site.tasks.note, shell("echo changed >> runs")));
    expect(await pc.submit("new")).toMatchObject({ exitCode: 1, code: "configuration_busy" });
    await pc.call("pump");
    expect([(await pc.event("old")).waiting.reason, pc.runs()]).toEqual(["definition_changed", []]);
    pc.write(CONFIG, original);
    await pc.submit("old");
    pc.edit(() => {});
    expect([(await pc.submit("new")).state, pc.runs()]).toEqual(["completed", ["old", "changed"]]);
  });

  test("a new state directory is refused until the ledger has been moved there, so no event is forgotten", async () => {
    const pc = computer();
    await pc.submit("e");
    pc.edit((config) => Object.assign(config.runtime, { broker_state_dir: "~/elsewhere" }));
    expect((await pc.submit("e")).code).toBe("deployment_changed");
    fs.cpSync(pc.path(CONFIG), pc.path("moved.yaml"));
    expect((await pc.submit("e", "note", "--wait --config moved.yaml")).code).toBe("deployment_changed");
    fs.renameSync(pc.path(STATE), pc.path("home/mislaid"));
    expect((await pc.submit("e")).stderr).toContain("are in neither");
    fs.renameSync(pc.path("home/mislaid"), pc.path("home/elsewhere"));
    expect([(await pc.submit("e")).state, (await pc.submit("f")).state, pc.runs()]).toEqual([
      "completed",
      "completed",
      ["e", "f"],
    ]);
  });

  test("a deleted ledger runs nothing again, until it is restored or given up", async () => {
    const pc = computer();
    await pc.submit("e");
    fs.renameSync(pc.path(STATE), pc.path("backup"));
    const { code, stderr } = await pc.submit("e");
    expect([code, pc.exists(STATE)]).toEqual(["deployment_changed", false]);
    fs.renameSync(pc.path("backup"), pc.path(STATE));
    expect([(await pc.submit("e")).state, pc.runs()]).toEqual(["completed", ["e"]]);

    fs.rmSync(pc.path(STATE), { recursive: true });
    fs.rmSync(/delete (\S+)\.$/.exec(stderr)[1]);
    expect([(await pc.submit("e")).state, pc.runs()]).toEqual(["completed", ["e", "e"]]);
  });

  test("a second Computer home is not given the first one's events", async () => {
    const pc = computer();
    const probe = (env?) => pc.call("event submit --diagnostic read-only-probe --event-id p --wait", env);
    await probe();
    fs.cpSync(pc.path("home/Work"), pc.path("second"), { recursive: true });
    expect(await probe({ HERDR_COMPUTER_HOME: pc.path("second") })).toMatchObject({
      code: "deployment_changed",
      stderr: expect.stringContaining("broker_state_dir of its own"),
    });
  });

  test("a new identity needs --migrate", async () => {
    const pc = computer();
    await pc.call("start");
    pc.edit((config) => Object.assign(config.computer, { id: "other" }));
    expect(await pc.call("start")).toMatchObject({
      exitCode: 1,
      code: "deployment_changed",
      stderr: expect.stringContaining("computer.id"),
    });
    expect(await pc.call("start --migrate")).toMatchObject({ exitCode: 0, configuration: { applied: true } });
  });
});

test("watch advances an event as the ledger changes, long before its next poll, and exits 0 on SIGTERM", async () => {
  const pc = computer();
  pc.edit((config) => Object.assign(config.runtime, { poll_seconds: 300 }));
  const watch = pc.dispatch("watch");
  await expect.poll(() => watch.seen).toContain('"delivery":"idle"');
  await pc.submit("e", "note", "");
  await expect.poll(async () => (await pc.event("e")).state).toBe("completed");
  watch.kill("SIGTERM");
  expect((await watch).exitCode).toBe(0);
});
