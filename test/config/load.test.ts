import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadFleet } from "../../src/config/load.js";
import { describeProblem } from "../../src/errors/config.js";
import { sandbox } from "../support/sandbox.js";
import { sharedData } from "../support/shared-data.js";

async function load(files, env = {}) {
  const box = sandbox();
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  const { config, agents } = await loadFleet(box.dir, { ...box.env, ...env });
  const warnings = config.warnings.map((warning) => describeProblem(warning).replace(`${box.dir}/`, ""));
  return { box, config, agent: config.agents[0], outline: [...agents.values()][0]?.outline, warnings };
}

describe("discovery", () => {
  test("searches upward, and takes .yml too", async () => {
    const box = sandbox();
    box.write("herdctl.yml", "agents: [{name: a}]");
    box.write("deep/er/file");
    expect((await loadFleet(box.path("deep/er"))).config.configPath).toBe(box.path("herdctl.yml"));
  });

  test("a path that does not exist is not searched from", async () => {
    const box = sandbox("agents: []");
    await expect(loadFleet(box.path("typo"))).rejects.toThrow("typo does not exist");
  });
});

describe("merging", () => {
  test("defaults, the agent's file and overrides rise in that order: blocks merge and lists replace", async () => {
    const { agent, box } = await load({
      "herdctl.yaml": {
        defaults: {
          model: "low",
          max_turns: 5,
          denied_tools: ["Bash"],
          tools: ["Read"],
          mcp_servers: { a: { command: "a" } },
        },
        agents: [{ path: "agents/x.yaml", overrides: { max_turns: 9, schedules: { s: { interval: "2h" } } } }],
      },
      "agents/x.yaml": {
        name: "x",
        model: "mid",
        max_turns: 7,
        tools: ["Grep"],
        mcp_servers: { b: { url: "u" } },
        schedules: { s: { type: "interval", interval: "1h", prompt: "p" } },
      },
    });
    expect(agent).toMatchObject({
      model: "mid",
      max_turns: 9,
      denied_tools: ["Bash"],
      tools: ["Grep"],
      runtime: "sdk",
      working_directory: box.path("agents"),
    });
    expect(Object.keys(agent.mcp_servers)).toEqual(["a", "b"]);
    expect(agent.schedules.s).toEqual({ type: "interval", interval: "2h", prompt: "p", enabled: true });
  });

  test.each([
    ["a partial block", "defaults: {docker: {enabled: true, network: none}}", "docker: {memory: 1g}"],
    ["an empty key", "defaults: {docker: {enabled: true, network: none}}", "docker:\n"],
    ["an empty value", "defaults: {docker: {enabled: true, network: none}}", "docker:\n  enabled:\n"],
    ["a partial block, under a root docker key", "docker: {enabled: true, network: none}", "docker: {memory: 1g}"],
  ])("an agent with %s keeps the fleet's isolation", async (_, fleet, own) => {
    const { agent } = await load({ "herdctl.yaml": `${fleet}\nagents: [{path: a.yaml}]`, "a.yaml": `name: a\n${own}` });
    expect(agent.docker).toMatchObject({ enabled: true, network: "none" });
  });

  test("a relative directory is relative to the file that gave it, and ~ is the home directory", async () => {
    const { config, box } = await load({
      "herdctl.yaml": {
        defaults: { working_directory: "from-defaults" },
        agents: [
          { path: "x/a.yaml" },
          { path: "x/b.yaml" },
          { path: "x/c.yaml", overrides: { workspace: "over" } },
          { name: "d", working_directory: "~/é d" },
        ],
      },
      "x/a.yaml": "name: a",
      "x/b.yaml": "name: b\nworking_directory: {root: own}",
      "x/c.yaml": "name: c\nworking_directory: own",
    });
    const expected = ["from-defaults", "x/own", "x/over", "home/é d"].map((path) => box.path(path));
    expect(config.agents.map(({ working_directory }) => working_directory)).toEqual(expected);
  });

  test("sub-fleets give qualified names, and their defaults sit between the parent's and its overrides", async () => {
    const { config } = await load({
      "herdctl.yaml": {
        defaults: { model: "root", max_turns: 1, timeout: "1h" },
        agents: [{ name: "a" }],
        fleets: [
          { path: "one/f.yaml", name: "team", overrides: { defaults: { max_turns: 3 } } },
          { path: "two/f.yaml" },
        ],
      },
      "one/f.yaml": {
        fleet: { name: "ignored" },
        defaults: { model: "child", max_turns: 2 },
        agents: [{ name: "a" }],
        fleets: [{ path: "in/f.yaml" }],
      },
      "one/in/f.yaml": { fleet: { name: "sub" }, agents: [{ name: "a" }] },
      "two/f.yaml": { agents: [{ name: "a" }] },
    });
    expect(config.agents.map(({ qualifiedName }) => qualifiedName)).toEqual(["a", "team.a", "team.sub.a", "two.a"]);
    expect(config.agents[2]).toMatchObject({
      name: "a",
      fleetPath: ["team", "sub"],
      model: "child",
      max_turns: 3,
      timeout: "1h",
    });
  });

  test("a schedule inherits timezone and catch_up, and its type is inferred", async () => {
    const { outline } = await load({
      "herdctl.yaml": {
        defaults: { timezone: "Asia/Tokyo", catch_up: "skip" },
        agents: [
          {
            name: "a",
            schedules: [
              { name: "x", expression: "@daily" },
              { name: "y", cron: "0  9 * * *", timezone: "UTC" },
              { name: "z", interval: "1h30m", catch_up: "once" },
            ],
          },
        ],
      },
    });
    expect(outline.schedules).toMatchObject([
      { name: "x", type: "cron", cron: "@daily", timezone: "Asia/Tokyo", catchUp: "skip" },
      { name: "y", cron: "0 9 * * *", timezone: "UTC" },
      { name: "z", type: "interval", intervalMs: 5_400_000, catchUp: "once" },
    ]);
  });
});

describe("variables", () => {
  test("come from the environment, then .env, then the default, and an empty one counts as set", async () => {
    const prompt = "${A} ${B} ${C:-c} [${EMPTY:-x}] $${B} $B ${constructor:-own}";
    const { agent } = await load(
      {
        "herdctl.yaml": { agents: [{ name: "a", prompt, max_turns: "${TURNS:-4}" }] },
        ".env": "\ufeffA=file\r\nexport B='b #1' # note\r\n",
      },
      { A: "real", EMPTY: "" },
    );
    expect(agent).toMatchObject({ default_prompt: "real b #1 c [] $b #1 $B own", max_turns: 4 });
    expect(process.env.B).toBeUndefined();
  });

  test("a command can leave one to its shell", async () => {
    const { agent } = await load(
      { "herdctl.yaml": { agents: [{ name: "a", command: ["sh", "-c", "echo $${file} ${HOME}"] }] } },
      { HOME: "/h" },
    );
    expect(agent).toMatchObject({ runtime: "command", command: ["sh", "-c", "echo ${file} /h"] });
  });
});

describe("files as people save them", () => {
  const plain = "agents:\n  - name: a\n    prompt: |\n      one\n      twö\n    max_turns: 3\n";

  test.each([
    ["CRLF", plain.replaceAll("\n", "\r\n")],
    ["a byte-order mark", `\ufeff${plain}`],
    ["document markers", `---\n${plain}---\n`],
    ["a quoted number", plain.replace("3", '"3"')],
    ["empty keys", `fleets:\ndefaults:\n${plain}    schedules:\n`],
    ["anchors and merge keys", `x-base: &base\n  max_turns: 3\n${plain.replace("max_turns: 3", "<<: *base")}`],
  ])("%s", async (_, text) => {
    const { agent, warnings } = await load({ "herdctl.yaml": text });
    expect(agent).toMatchObject({ name: "a", default_prompt: "one\ntwö\n", max_turns: 3 });
    expect(warnings).toEqual([]);
  });

  test("an unquoted number or boolean where text is meant is kept as it was typed", async () => {
    const { agent } = await load({
      "herdctl.yaml":
        "agents:\n- name: 007\n  description: 123456789012345678901\n  command: [echo, 1.10, 5, true, 0x1F, 1e3, No, 2027-01-04]",
    });
    expect(agent).toMatchObject({
      name: "007",
      description: "123456789012345678901",
      command: ["echo", "1.10", "5", "true", "0x1F", "1e3", "No", "2027-01-04"],
    });
  });

  test.each([
    ["no", false],
    ["False", false],
    ["off", false],
    ["Yes", true],
  ])("enabled: %s", async (word, enabled) => {
    const { agent } = await load({
      "herdctl.yaml": `agents: [{name: a, schedules: {s: {interval: 1h, enabled: ${word}}}}]`,
    });
    expect(agent.schedules.s.enabled).toBe(enabled);
  });
});

test("keys that are not acted on, and older spellings, are reported by name and line", async () => {
  const { warnings } = await load({
    "herdctl.yaml": "web: {enabled: true, open_browser: true}\nwebhooks: {enabled: true}\nagents:\n  - path: a.yaml",
    "a.yaml": "name: a\nworkspace: .\nrepo: x/y\ncommand: [ls]\nmodel: m",
  });
  expect(warnings).toEqual([
    "herdctl.yaml:1: web.open_browser: is a herdctl key that herdbook does not act on",
    "a.yaml:2: workspace: is an older spelling of working_directory",
    "a.yaml:3: repo: is a herdctl key that herdbook does not act on",
    "a.yaml:5: model: has no effect on a `command` agent",
  ]);
});

test("a webhook schedule that nothing listens for is reported", async () => {
  const { warnings } = await load({ "herdctl.yaml": "agents:\n  - {name: a, schedules: {push: {type: webhook}}}" });
  expect(warnings).toEqual([expect.stringContaining('webhooks.enabled: is not set, so the webhook schedules of "a"')]);
});

const examples = sharedData("herdctl-examples");

test.skipIf(!examples)("herdctl's example fleets load unchanged", async () => {
  const env = { DISCORD_CHANNEL_ID: "1", DISCORD_GUILD_ID: "2" };
  const loaded = {};
  for (const name of readdirSync(examples).filter((entry) => entry !== "LICENSE")) {
    const { config } = await loadFleet(join(examples, name), env);
    loaded[name] = config.agents.map((agent) => `${agent.name} ${agent.schedules.check?.interval}`);
  }
  expect(loaded).toEqual({
    "hello-world": ["hello-world undefined"],
    "hurricane-watcher": ["hurricane-watcher 6h"],
    "multi-agent": ["hurricane-watcher 2h", "price-checker 1h"],
    "price-checker": ["price-checker 4h"],
  });
});

test("a schedule's outline says whether it has a work source, its own or its agent's", async () => {
  const work_source = { command: ["list"] };
  const schedules = { inherits: { interval: "1h" }, off: { cron: "@daily", work_source: "off" } };
  const agents = [
    { name: "a", work_source, schedules },
    { name: "b", schedules: { own: { type: "webhook", work_source }, none: { interval: "1h" } } },
    { name: "c", work_source: { type: "github" }, schedules: { incomplete: { interval: "1h" } } },
  ];
  const loaded = await loadFleet(sandbox({ agents }).dir, {});
  const outlines = [...loaded.agents.values()].flatMap(({ outline }) => outline.schedules);
  expect(outlines.filter(({ hasWorkSource }) => hasWorkSource).map(({ name }) => name)).toEqual(["inherits", "own"]);
});
