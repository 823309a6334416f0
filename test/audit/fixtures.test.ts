import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dispatchLedgerKind } from "../../src/dispatch/store.js";
import { fleetLedgerKind } from "../../src/state/fleet-store.js";
import { claimsLedgerKind } from "../../src/workspaces/claims.js";
import { computer, shell } from "../support/computer.js";
import { HELD, ROOT, sandbox } from "../support/sandbox.js";

const FIXTURES = join(ROOT, "fixtures");
const NAMES = readdirSync(FIXTURES).filter((name) => !name.includes("."));

/** Node's permission model refuses every write and every child process. */
const READ_ONLY = `--${process.allowedNodeEnvironmentFlags.has("--permission") ? "" : "experimental-"}permission --allow-fs-read=* --no-warnings`;

function ask(box, line, fixture, env = {}) {
  const [bin, ...words] = line.split(" ");
  const flag = fixture ? ["--fixture", fixture] : [];
  return box.run(join(ROOT, `dist/bin/${bin}.cjs`), [...words, ...flag], {
    env: { ...box.env, ...(fixture && { NODE_OPTIONS: READ_ONLY }), ...env },
    stripFinalNewline: false,
  });
}

test.each(NAMES)("%s gives its expected answers from any folder, zone and environment", async (name) => {
  const box = sandbox();
  cpSync(join(FIXTURES, name), box.path("elsewhere"), { recursive: true });
  const expected = join(FIXTURES, name, "expected.txt");
  const env = { TZ: "Asia/Kathmandu", LANG: "de_DE.UTF-8", FLEET_OWNER: "docs-pass", HERDBOOK_HOME: "relative" };
  let transcript = "";
  for (const [, line] of readFileSync(expected, "utf8").matchAll(/^\$ (.*)$/gm)) {
    const { stdout, stderr, exitCode } = await ask(box, line, "elsewhere", env);
    expect(stdout, line).toMatch(/fixture/i);
    transcript += `$ ${line}\n${stdout}${stderr.replace(/^(?=.)/gm, "! ")}[exit ${exitCode}]\n\n`;
  }
  await expect(transcript).toMatchFileSnapshot(expected);
});

test.each([
  ["fleet", fleetLedgerKind],
  ["claims", claimsLedgerKind],
  ["dispatch", dispatchLedgerKind],
])("the frozen %s ledger has every event of format 1, and each still fits its schema", async (name, kind) => {
  const { stdout } = await ask(sandbox(), "herdbook history --all --json", join(FIXTURES, "format-1"));
  const entries = stdout
    .trim()
    .split("\n")
    .map(JSON.parse)
    .filter(({ ledger }) => ledger === name);
  const schema = await kind.loadSchema();
  const envelope = ["fixture", "ledger", "seq", "at", "by"];
  for (const entry of entries)
    schema.parse(Object.fromEntries(Object.entries(entry).filter(([key]) => !envelope.includes(key))));
  const addedSince = name === "fleet" ? ["fleet.moved", "fleet.copied"] : [];
  expect(new Set([...entries.map(({ type }) => type), ...addedSince])).toEqual(kind.eventTypes);
});

describe("capture", () => {
  async function busyComputer() {
    const pc = computer({ tasks: { fed: shell("true", { input_env: ["TOPIC"] }) } });
    pc.write("herdctl.yaml", {
      agents: [
        { name: "talker", command: ["sh", "-c", "echo SECRET_OUT$0PUT", ""], prompt: "SECRET_PROMPT" },
        { name: "held", command: HELD, working_directory: "home/Work/docs" },
      ],
    });
    await pc.cli("trigger talker");
    await pc.submit("e", "fed", "--wait", { TOPIC: "SECRET_INPUT" });
    await pc.cli("trigger held --detach");
    return pc;
  }
  const secretsIn = (folder) => {
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const text = files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8")).join();
    return ["PROMPT", "INPUT", "OUTPUT"].filter((word) => text.includes(`SECRET_${word}`));
  };

  test("leaves out prompts, inputs and output, each unless it is asked for", async () => {
    const pc = await busyComputer();
    for (const [flag, kept] of [
      ["--json", []],
      ["--with-prompts", ["PROMPT"]],
      ["--with-inputs", ["INPUT"]],
      ["--with-output", ["OUTPUT"]],
    ]) {
      const folder = pc.path(`f${flag}`);
      await pc.cli(["fixture", "capture", folder, flag]);
      expect(secretsIn(folder), flag).toEqual(kept);
      expect((await ask(pc, "herdbook doctor", folder)).exitCode).toBe(0);
    }
    expect((await pc.cli("fixture capture f--json")).stderr).toContain("is not an empty folder");
  });

  test("gives the machine's own answers, after the machine has moved on", async () => {
    const pc = await busyComputer();
    const [{ jobId }] = pc.events("job.started");
    const lines = [
      ...[
        "jobs",
        `job ${jobId}`,
        "logs",
        "history",
        `why ${jobId}`,
        "why e",
        "replay",
        "agent list",
        "schedules",
        "sessions",
        "config show",
        "config validate",
      ].map((words) => `herdbook ${words} --json`),
      ...["claims", `repo ${pc.path("home/Work/docs/src")} --for other`].map((words) => `fleet ${words} --json`),
      ...["event status --event-id e", "event list", "paths", "check", "broker tasks"].map(
        (words) => `herdr-dispatch ${words}`,
      ),
    ];
    const answers = async (fixture?) => {
      const all = {};
      for (const line of lines) {
        const { stdout, exitCode } = await ask(pc, line, fixture);
        const values = (line.endsWith("tasks") ? [stdout] : stdout.trim().split("\n")).map((text) => JSON.parse(text));
        for (const value of fixture ? values : []) expect((value.meta ?? value).fixture, line).toBeDefined();
        all[line] = [exitCode, values.map(({ fixture: _, meta: __, ...value }) => value)];
      }
      return all;
    };
    await expect.poll(async () => (await pc.cli("logs held")).stdout).toContain("waiting");
    const live = await answers();
    await pc.cli("fixture capture all --with-prompts --with-inputs --with-output");
    await pc.cli(`cancel ${pc.events("job.started")[1].jobId}`);
    for (const name of ["herdctl.yaml", "home/Work"]) rmSync(pc.path(name), { recursive: true });
    expect(await answers("all")).toEqual(live);
  });

  test("of a damaged ledger replays the damage, at its line", async () => {
    const pc = await busyComputer();
    pc.write(".herdctl/ledger.jsonl", pc.read(".herdctl/ledger.jsonl").replace("SECRET_PROMPT", "SECRET_PROMPTS"));
    await pc.cli("fixture capture f");
    expect(secretsIn(pc.path("f"))).toEqual([]);
    expect((await ask(pc, "herdbook status", "f")).stderr).toContain("ledger.jsonl:2: the line is not a commit");
  });
});

test.each([
  "herdbook trigger reviewer",
  "herdbook start",
  "herdbook schedules disable reviewer/hourly",
  "herdbook doctor --repair",
  "herdbook status --state .",
  "herdbook fixture capture out",
  "fleet claim . --owner me",
  "fleet claims --sweep",
  "fleet hook install",
  "herdr-dispatch pump",
  "herdr-dispatch event submit --project site --task note --event-id x",
  "herdr-dispatch check --live",
])("%s is refused on a fixture", async (line) => {
  const { exitCode, stderr } = await ask(sandbox(), line, join(FIXTURES, "collision"));
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/cannot (?:run on a fixture|be used with --fixture)/)]);
});

test("a fixture that is incomplete, too new or points outside itself is refused", async () => {
  const box = sandbox();
  const faultAfter = async (change) => {
    rmSync(box.path("f"), { recursive: true, force: true });
    cpSync(join(FIXTURES, "collision"), box.path("f"), { recursive: true });
    change();
    const { stderr, exitCode } = await ask(box, "herdbook history", "f");
    expect(exitCode).toBe(1);
    return stderr;
  };
  const edit = (from, to) => () => box.write("f/fixture.json", box.read("f/fixture.json").replace(from, to));
  expect(await faultAfter(() => rmSync(box.path("f/fixture.json")))).toContain("fixture.json does not exist");
  expect(await faultAfter(edit('"format": 1', '"format": 9'))).toContain("upgrade");
  expect(await faultAfter(edit('"places"', '"spaces"'))).toContain("places is wrong");
  cpSync(join(FIXTURES, "collision/fleet.jsonl"), box.path("outside.jsonl"));
  expect(await faultAfter(edit('"fleet.jsonl"', '"../outside.jsonl"'))).toContain("is outside it");
  const link = () => [rmSync(box.path("f/fleet.jsonl")), symlinkSync("../outside.jsonl", box.path("f/fleet.jsonl"))];
  expect(await faultAfter(link)).toContain("is outside it");
});
