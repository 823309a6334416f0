import Ajv from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { withAgentEntry } from "../../src/config/yaml/edit.js";
import { sandbox } from "../support/sandbox.js";
import { reply, user, writeTranscript } from "../support/transcripts.js";

const echo = { name: "echo", command: ["cat"], schedules: { daily: { cron: "0 9 1 1 *", timezone: "Asia/Tokyo" } } };
const extra = { name: "extra", command: ["echo", "extra ran"], schedules: { s: { interval: "1h" } } };

describe("reload", () => {
  test("reaches the running fleet and prints its changes, and a bad file keeps the old config", async () => {
    const box = sandbox({ agents: [echo] });
    expect(await box.cli("reload")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("not running") });
    const { child } = await box.supervise();
    expect((await box.json("reload")).changes).toEqual([]);
    box.write("herdctl.yaml", "agents:\n  - name: echo\n    max_turns: literal-secret");
    expect(await box.cli("reload")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/keeps its old config[\s\S]*herdctl\.yaml:3/),
    });
    expect(box.read(".herdctl/ledger.jsonl")).not.toContain("literal-secret");
    box.write("herdctl.yaml", { agents: [echo, extra] });
    const answers = await Promise.all([box.cli("reload"), box.cli("reload")]);
    expect(answers.map(({ stdout }) => stdout)).toContain("Reloaded.\n  added agent extra\n  added schedule extra/s");
    await expect.poll(() => child.seen).toContain("extra ran");
    expect(child.seen.match(/The old config stays|was not reloaded/g)).toEqual(["The old config stays"]);
  });

  test("is what SIGHUP does", async () => {
    const box = sandbox({ agents: [echo] });
    const { child } = await box.supervise();
    box.write("herdctl.yaml", "agents: [");
    child.kill("SIGHUP");
    await expect.poll(() => child.seen).toContain("The old config stays");
    box.write("herdctl.yaml", { agents: [extra] });
    child.kill("SIGHUP");
    await expect
      .poll(() => child.seen)
      .toMatch(/removed agent echo[\s\S]*extra ran|extra ran[\s\S]*removed agent echo/);
  });
});

test("fork runs a job again", async () => {
  const box = sandbox({ agents: [echo] });
  const { job } = await box.json("trigger echo -p original");
  expect(await box.cli(`fork ${job.id}`)).toMatchObject({ exitCode: 0, stdout: "original" });
  expect(await box.json(`fork ${job.id} -p other`)).toMatchObject({
    output: "other",
    job: { forkedFrom: job.id, triggerType: "fork" },
  });
});

test("schedules lists the next runs, and a disable before the first start holds", async () => {
  const box = sandbox({ agents: [echo, extra] });
  const [daily, interval] = (await box.json("schedules --next 3")).schedules;
  expect(daily.nextRuns.map((run) => run.slice(4))).toEqual(Array(3).fill("-01-01T00:00:00.000Z"));
  expect(Date.parse(interval.nextRuns[2]) - Date.parse(interval.nextRuns[1])).toBe(3_600_000);
  expect((await box.cli("schedules disable extra/s")).stdout).toMatch(/extra\/s +disabled/);
  expect((await box.cli("schedules disable extra")).exitCode).toBe(2);
  const { child } = await box.supervise();
  expect(await box.event("schedule.skipped")).toMatchObject({ reason: "disabled" });
  expect((await box.json("schedules enable extra s")).schedule.status).not.toBe("disabled");
  await expect.poll(() => child.seen).toContain("extra ran");
});

test("agent list and agent info", async () => {
  const box = sandbox({ agents: [{ ...echo, description: "Says it back" }] });
  expect((await box.cli("agent list")).stdout).toMatch(/echo +idle +command +1 +Says it back/);
  expect((await box.json("agent info echo")).agent).toMatchObject({
    name: "echo",
    schedules: [{ timezone: "Asia/Tokyo" }],
  });
});

test("sessions are listed, shown, renamed, resumed and deleted, by the start of their id", async () => {
  const box = sandbox({
    agents: [
      { name: "a", working_directory: "work", denied_tools: ["Bash"], model: "m" },
      { name: "b", working_directory: "work" },
    ],
  });
  box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
  box.write("work/.keep");
  box.write("bin/claude", '#!/bin/sh\necho "$PWD $*"; exit 4', 0o755);
  writeTranscript(box, "work", "abc-1", [user("Question\u001b[2J"), reply("m", "Answer")]);
  writeTranscript(box, "work", "abd-2", [
    user("<command-message>x</command-message>\n<command-name>/fix</command-name>\n<command-args>it</command-args>"),
  ]);

  expect((await box.json("sessions")).sessions.map(({ firstPrompt }) => firstPrompt).sort()).toEqual([
    "/fix it",
    "Question\u001b[2J",
  ]);
  expect((await box.cli("sessions show abc")).stdout).toMatch(/user\n {2}Question\n\nassistant\n {2}Answer$/);
  expect(await box.cli("sessions show ab")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("more than one"),
  });
  await box.cli(["sessions", "rename", "abc", "Login bug"]);
  expect((await box.cli("sessions -a b -v")).stdout).toMatch(/abc-1 .*work +Login bug/);
  const { exitCode, stdout } = await box.cli("sessions resume abc");
  const [settings] = /--settings=\S+/.exec(stdout);
  expect([exitCode, stdout]).toEqual([
    4,
    `${box.path("work")} --permission-mode=acceptEdits --model=m --disallowedTools=Bash --setting-sources=project ${settings} --resume abc-1`,
  ]);
  expect(settings).toContain(`"deny":["Read(/${box.path(".env")})"`);
  expect((await box.cli("sessions delete abc")).exitCode).toBe(0);
  expect((await box.json("sessions resume a")).command.at(-1)).toBe("abd-2");
});

describe("init agent", () => {
  test("writes an agent that loads and runs, and keeps the fleet file's comments", async () => {
    const box = sandbox();
    await box.cli("init");
    const before = box.read("herdctl.yaml");
    expect((await box.cli(["init", "agent", "007", "--runtime", "command", "-d", "Yes: it's #1", "-y"])).exitCode).toBe(
      0,
    );
    expect(box.read("herdctl.yaml")).toBe(`${before}  - path: agents/007.yaml\n`);
    expect((await box.cli("trigger 007")).stdout).toBe("Hello from 007");
    expect((await box.json("agent info 007")).agent).toMatchObject({
      description: "Yes: it's #1",
      working_directory: box.dir,
    });
    for (const [words, exitCode] of [
      ["007", 1],
      ["hello", 1],
      ["../x", 2],
      ["y --permission-mode yolo", 2],
      ["007 --force", 0],
    ]) {
      expect((await box.cli(`init agent ${words}`)).exitCode, words).toBe(exitCode);
    }
    expect((await box.json("config validate")).agents).toEqual(["hello", "reviewer", "007"]);
  });

  test.each([
    ["version: 1", "version: 1\nagents:\n  - path: n.yaml\n"],
    ["agents: [] # none yet\nversion: 1\n", "agents:\n  # none yet\n  - path: n.yaml\nversion: 1\n"],
    [
      "agents:\r\n- path: a.yaml\r\n\r\n# web\r\nweb: {}\r\n",
      "agents:\r\n- path: a.yaml\r\n- path: n.yaml\r\n\r\n# web\r\nweb: {}\r\n",
    ],
    ["agents: [{path: a.yaml}] # all\nx-id: 007", "agents: [{path: a.yaml}, {path: n.yaml}] # all\nx-id: 007\n"],
    [
      "agents:\n    -   path: a.yaml   # first\nweb:   {}",
      "agents:\n    -   path: a.yaml   # first\n    - path: n.yaml\nweb:   {}",
    ],
    [
      "agents:\n  - name: a\n    prompt: |\n      Go\n\n# end\n",
      "agents:\n  - name: a\n    prompt: |\n      Go\n  - path: n.yaml\n\n# end\n",
    ],
    ["# Mine\nagents:\nversion: 1\n", "# Mine\nagents:\n  - path: n.yaml\nversion: 1\n"],
    ["", "agents:\n  - path: n.yaml\n"],
    ["x-all: &all [{path: a.yaml}]\nagents: *all", undefined],
  ])("adds its entry to %j", (text, expected) => {
    expect(withAgentEntry({ path: "herdctl.yaml", text }, "n.yaml")).toBe(expected);
  });
});

test("config schema accepts what the loader accepts, and catches a mistake", async () => {
  const box = sandbox();
  await box.cli("init");
  const validatorOf = async (kind) =>
    new Ajv({ strict: false }).compile(JSON.parse((await box.cli(`config schema ${kind}`)).stdout));
  const [isFleet, isAgent] = [await validatorOf("fleet"), await validatorOf("agent")];
  const older = {
    name: 7,
    workspace: ".",
    max_turns: "${TURNS}",
    docker: null,
    schedules: [{ name: "s", expression: "@daily" }],
    "x-base": 1,
  };
  expect([
    isFleet(parse(box.read("herdctl.yaml"))),
    isFleet({ agents: [{ path: "a", overrides: { model: "m" } }] }),
    isAgent(older),
  ]).toEqual([true, true, true]);
  expect([
    isFleet({ agent: [] }),
    isFleet({ agents: [{ name: "a", runtime: "node" }] }),
    isAgent({ name: "a", schedules: { s: { every: "1h" } } }),
    isAgent({}),
  ]).toEqual([false, false, false, false]);
});
