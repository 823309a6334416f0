import { expect, test } from "vitest";
import { loadFleet } from "../../src/config/load.js";
import { describeProblem } from "../../src/errors/config.js";
import { sandbox } from "../support/sandbox.js";

async function problemsOf(files, env = {}) {
  const box = sandbox();
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  const error = await loadFleet(box.dir, env).then(expect.unreachable, (thrown) => thrown);
  expect(error.code, error.stack).toBe("CONFIGURATION_ERROR");
  return error.validationErrors.map((problem) => describeProblem(problem).replaceAll(`${box.dir}/`, ""));
}

const schedule = (line) => `name: a\nschedules:\n  s:\n    ${line}`;

test.each([
  ["name: a\n\nmax_turn: 3", 'a.yaml:3: max_turn: unknown key. Did you mean "max_turns"?'],
  [
    "name: a\ninstances:\n  maxConcurrent: 3",
    'a.yaml:3: instances.maxConcurrent: unknown key. Did you mean "max_concurrent"?',
  ],
  ["name: a\nmax_turns: 0", 'a.yaml:2: max_turns: expected a whole number of 1 or more, but found "0"'],
  [
    "# note\nmodel: m",
    "a.yaml:2: name: expected a name of letters, digits, - and _ that starts with a letter or digit, but it is missing",
  ],
  ["name: ../a", "a.yaml:1: name: expected a name"],
  ["name: a\nruntime: node", "a.yaml:2: runtime: expected one of sdk, cli,"],
  ["name: a\nruntime: command", "command: expected a program and its arguments"],
  ["name: a\ncommand: git status", "a.yaml:2: command: expected a program and its arguments, such as [git, status]"],
  ["name: a\ntools:\n  - Read\n  - [x]", "a.yaml:4: tools[1]: expected text, but found a list"],
  [
    "name: a\nworking_directory:\n  rot: x\n  root: y",
    'a.yaml:3: working_directory.rot: unknown key. Did you mean "root"?',
  ],
  ["name: a\nmcp_servers:\n  m: {type: http}", "a.yaml:3: mcp_servers.m: expected a `url`"],
  [
    "name: a\ndocker:\n  volumes: ['/:/host']",
    "a.yaml:3: docker.volumes: an agent's own file may not widen its container",
  ],
  [
    "name: a\ntimeout: 30",
    'a.yaml:2: timeout: expected a duration with its unit, such as 90s, 15m, 1h30m or 2d, but found "30"',
  ],
  ["name: a\nprompt: ${NOPE}", "a.yaml:2: default_prompt: the variable NOPE is not set"],
  [schedule("interval: 0s"), "a.yaml:4: schedules.s.interval: expected a duration"],
  [schedule("interval: 1mo"), "a.yaml:4: schedules.s.interval: expected a duration"],
  [schedule("type: interval"), "a.yaml:3: schedules.s.interval: expected a duration"],
  [schedule("prompt: hi"), "a.yaml:3: schedules.s: expected `interval` or `cron`"],
  [schedule("{interval: 1h, cron: '@daily'}"), "has both `interval` and `cron`"],
  [schedule('expression: "0 0 9 * * *"'), "a.yaml:4: schedules.s.cron: expected five cron fields"],
  [schedule('cron: "61 * * * *"'), "a.yaml:4: schedules.s.cron: expected five cron fields"],
  [schedule('cron: "2027-01-04T10:00:00"'), "a.yaml:4: schedules.s.cron: expected five cron fields"],
  [schedule('cron: "0 0 30 2 *"'), "names a date that never comes"],
  [schedule("cron: */5 * * * *"), "Put quotes around a value"],
  [schedule("{cron: '@daily', timezone: Mars/Olympus}"), "a.yaml:4: schedules.s.timezone: expected an IANA time zone"],
  [
    "name: a\nschedules:\n  - name: x\n    interval: 1h\n  - name: y\n    interval: soon",
    "a.yaml:6: schedules.y.interval:",
  ],
  ["name: a\nschedules:\n  - {name: x, interval: 1h}\n  - {name: x, interval: 2h}", "a.yaml:4: schedules[1].name:"],
  ["name: a\nname: b", "a.yaml:2: not valid YAML: duplicated mapping key"],
  ["name: a\nschedules:\n\ts: 1", "a.yaml:3: not valid YAML: tab characters"],
  ["- name: a", "a.yaml:1: expected keys and values"],
  ["name: a\n__proto__: {model: x}", "__proto__ cannot be used as a key"],
  ["name: a\nhooks: &loop\n  after_run: [*loop]", "a.yaml"],
  [Buffer.from("\ufeffname: a", "utf16le"), "a.yaml is not UTF-8 text"],
])("%j", async (agent, expected) => {
  expect(await problemsOf({ "herdctl.yaml": "agents:\n  - path: a.yaml", "a.yaml": agent })).toEqual([
    expect.stringContaining(expected),
  ]);
});

test.each([
  ["agents:\n  - path: gone.yaml", "herdctl.yaml:2: agents[0].path: gone.yaml does not exist"],
  [
    "agents:\n  - path: a.yaml\n    overrides:\n      max_turns: many",
    "herdctl.yaml:4: agents[0].overrides.max_turns: expected a whole number",
  ],
  [
    "defaults:\n  modle: x\nagents: [{name: a}, {name: b}]",
    'herdctl.yaml:2: defaults.modle: unknown key. Did you mean "model"?',
  ],
  ["agents:\n  - path: a.yaml\n  - name: a", 'herdctl.yaml:3: agents[1]: "a" already names an agent, in a.yaml'],
  ["agents:\n  a: {model: x}", "herdctl.yaml:1: agents: expected a list of agents"],
  ["fleets:\n  - path: herdctl.yaml", "herdctl.yaml:2: fleets[0].path: herdctl.yaml is already part of this fleet"],
  [
    "fleets:\n  - {path: f.yaml, name: x}\n  - {path: g.yaml, name: x}",
    'herdctl.yaml:3: fleets[1]: the sub-fleet is named "x": another sub-fleet has that name',
  ],
])("%j", async (fleet, expected) => {
  expect(await problemsOf({ "herdctl.yaml": fleet, "a.yaml": "name: a", "f.yaml": "", "g.yaml": "" })).toEqual([
    expect.stringContaining(expected),
  ]);
});

test("the faults of all files are reported together", async () => {
  const problems = await problemsOf({
    "herdctl.yaml": "agents: [{path: a.yaml}, {path: b.yaml}]",
    "a.yaml": "name: a\nx: 1\nmodel: []",
    "b.yaml": "name: [",
  });
  expect(problems.map((problem) => problem.slice(0, 8)).sort()).toEqual(["a.yaml:2", "a.yaml:3", "b.yaml:1"]);
});

test("a message never shows what a variable holds", async () => {
  const agents = [
    { name: "a", max_turns: "${KEY}" },
    { name: "b", schedules: { s: { cron: "${KEY}" } } },
    { name: "c", mcp_servers: { m: { url: "u", headers: "s3cret" } } },
  ];
  const problems = await problemsOf({ "herdctl.yaml": { agents } }, { KEY: "s3cret" });
  expect(problems).toHaveLength(3);
  expect(problems.join()).not.toContain("s3cret");
});

test("an alias bomb and an oversized file are refused", async () => {
  const levels = Array.from({ length: 12 }, (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(9)}]`);
  expect(await problemsOf({ "herdctl.yaml": ["l0: &l0 x", ...levels].join("\n") })).toEqual([
    expect.stringContaining("limit"),
  ]);
  expect(await problemsOf({ "herdctl.yaml": "#".repeat(9_000_000) })).toEqual([
    expect.stringContaining("limit of 8 MB"),
  ]);
});
