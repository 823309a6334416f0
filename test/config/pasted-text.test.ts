import * as fc from "fast-check";
import { expect, test } from "vitest";
import { loadFleet } from "../../src/config/load.js";
import { loadRegistry } from "../../src/config/projects/load.js";
import { readYaml } from "../../src/config/yaml/file.js";
import { describeProblem } from "../../src/errors/config.js";
import { sandbox } from "../support/sandbox.js";

/** In the samples, `·` stands for a no-break space and `¦` for a zero-width one. */
const pasted = (text) => text.replaceAll("·", "\u00a0").replaceAll("¦", "\u200b");

async function load(files) {
  const box = sandbox();
  for (const [name, text] of Object.entries({
    "herdctl.yaml": "agents:\n  - path: a.yaml",
    "a.yaml": "name: a",
    ...files,
  }))
    box.write(name, pasted(text));
  return loadFleet(box.dir, {}).catch((error) =>
    error.validationErrors.map((problem) => describeProblem(problem).replaceAll(`${box.dir}/`, "")),
  );
}

test.each([
  ["max_turns:·30\nmodel: m", "2: column 11 has a no-break space (U+00A0). Replace it with an ordinary space"],
  ["instances:\n··max_concurrent: 2", "3: column 1 has a no-break space"],
  ["instances:\n\u3000max_concurrent: 2", "3: column 1 has a Unicode space (U+3000)"],
  ["mo¦del: m", "2: column 3 has a zero-width character (U+200B). Delete it"],
  ["\ufeffmodel: m", "2: column 1 has a zero-width character (U+FEFF)"],
  ["model: sonnet¦", "2: column 14 has a zero-width"],
  ["model: sonnet·# the default", "2: column 14"],
  ['model: "sonnet"·\nmax_turns: 2', "2: column 16"],
  ["model: m\n·\nmax_turns: 2", "3: column 1"],
  ["command:\n  - df\n  -·-h", "4: column 4"],
  ["command:\n  -·df", "3: column 4"],
  ['command: ["df",·"-h"]', "2: column 16"],
  ["instances:\n  max_concurrent:·2", "3: column 18"],
  ["x-a: &a·{ max_concurrent: 2 }\ninstances: *a", "2: column 8"],
  ["prompt: ·|\n  Go", "2: column 9"],
  ["command: [df,·-h]", "2: column 14"],
  ["command:·[df]\r\nmodel: m\r\n", "2: column 9"],
  ['denied_tools: ["Bash(git·push:*)"]', "2: column 25"],
  ["instances: {·max_concurrent:·2 }", "2: column 13"],
  ["prompt: |·\n  Go", "2: column 10"],
  ["prompt: |\n  Note:·this stays\n  ·and this\nmodel:·m\nmax_turns: 2", "5: column 7"],
  ["prompt: Note:·this stays\nmodel:·m\nmax_turns: 2", "3: column 7"],
  ["prompt: |\n  Note:·this stays\nname: b", "4: not valid YAML: duplicated mapping key"],
  [
    "timeout: 1·h",
    '2: timeout: expected a duration with its unit, such as 90s, 15m, 1h30m or 2d, but found "1<U+00A0>h"',
  ],
  ["denied_tools: [Read, “Bash”]", "2: denied_tools[1]: starts with a curly quote"],
  ["```", "it has a Markdown code fence"],
  ["promt: Go", '2: promt: unknown key. Did you mean "prompt"?'],
  ["default_promt: Go", 'Did you mean "prompt"?'],
  ["workspce: .", 'Did you mean "working_directory"?'],
  ["schedules: {s: {expresion: '@daily'}}", 'Did you mean "cron"?'],
  ["docker: {baseimage: x}", 'Did you mean "image"?'],
  ["work_source: {repo: a/b, trust: everyone}", "work_source.trust: expected anyone, or a list of GitHub logins"],
  ["work_source: {repo: a/b, trust: ['@a']}", "work_source.trust[0]: expected a GitHub login with no @"],
])("%j", async (lines, message) => {
  expect(await load({ "a.yaml": `name: a\n${lines}` })).toEqual([expect.stringContaining(message)]);
});

test("a misspelt path gets a suggestion", async () => {
  expect(await load({ "herdctl.yaml": "agents:\n  - pth: a.yaml" })).toContain(
    'herdctl.yaml:2: agents[0].pth: unknown key. Did you mean "path"?',
  );
});

test("a file that is indented with no-break spaces has each line named", async () => {
  const problems = await load({ "herdctl.yaml": "agents:\n··- name: a\n····model: m\n····max_turns: 2\n" });
  expect(problems.map((problem) => problem.split(": column")[0])).toEqual(
    [2, 3, 4].map((line) => `herdctl.yaml:${line}`),
  );
});

test("those in a prompt, a comment, the middle of a value or quotes stay as they are", async () => {
  const prompt = "·Note:·voici·#1·!\n\u3000-·👩\u200d💻¦\u2028\n";
  const { config } = await load({
    "a.yaml": `#·a:·b\nname: a # c·\ndescription: Note:·x·\ncommand: [tr, "·", a·b, "No:·#1"]\nprompt: |\n${prompt.replace(/[^\n]+/g, "  $&")}`,
  });
  expect(config.agents[0]).toMatchObject({
    default_prompt: pasted(prompt),
    description: pasted("Note:·x·"),
    command: ["tr", "\u00a0", "a\u00a0b", "No:\u00a0#1"],
  });
});

test("any one space of a file's layout, swapped for a look-alike, is named by line and column", async () => {
  const lines = [
    "agents:",
    "  - name: a",
    "    command: [df, -h]",
    "    schedules:",
    '      s: { cron: "@daily", enabled: true }',
    "    tools:",
    "      - Read",
    "      - Grep",
    "    model: 'm'",
  ];
  const spaces = lines.flatMap((line, row) => Array.from(line.matchAll(/ /g), ({ index }) => [row, index]));
  await fc.assert(
    fc.property(fc.constantFrom(...spaces), fc.constantFrom(..."\u00a0\u2003\u202f\u3000"), ([row, index], other) => {
      const text = lines.with(row, lines[row].slice(0, index) + other + lines[row].slice(index + 1)).join("\n");
      expect(() => readYaml({ path: "f", text })).toThrow(`f:${row + 1}: column ${index + 1} has`);
    }),
    { numRuns: 300 },
  );
});

test("projects.yaml is checked in the same way", () => {
  const box = sandbox();
  box.write("projects.yaml", pasted("version: 1\ncomputer:\n  id:·desk\n  mode: standalone\n"));
  const source = { home: box.dir, configPath: box.path("projects.yaml") };
  expect(() => loadRegistry(source, {}, String)).toThrow("projects.yaml:3: column 6 has a no-break space");
});

test("in .env, a zero-width character is named without its value, and a no-break space is a space", async () => {
  expect(await load({ ".env": "# a¦\n¦A=1\nB=secret¦\n" })).toEqual([
    ".env:2: column 1 has a zero-width character (U+200B). Delete it",
    ".env:3: column 9 has a zero-width character (U+200B). Delete it",
  ]);
  const { dotenv } = await load({ ".env": 'export·A·=·1·\nB="x¦y\nC=¦z"\n' });
  expect(dotenv).toEqual({ A: "1", B: pasted("x¦y\nC=¦z") });
});

test("in .env, a value is not cut at a # in silence", async () => {
  expect(await load({ ".env": "A=1\nPASSWORD=abc#123\n" })).toEqual([
    ".env:2: the value of PASSWORD would be cut at its #. Put quotes around the value, or a space before a comment",
  ]);
  expect(await load({ ".env": "PASSWORD=#123\n" })).toEqual([
    expect.stringContaining("PASSWORD would be cut at its #"),
  ]);
  const { dotenv } = await load({ ".env": `A="abc#123"\nB= 'x#y'\nC=1 # a#b\n# D=a#b\nE= #none\n` });
  expect(dotenv).toEqual({ A: "abc#123", B: "x#y", C: "1", E: "" });
});
