import { execSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { modelSandbox } from "../support/model-server.js";
import { mockService } from "../support/services.js";

const FOLDER = "shop (a)[1]*";
const NEIGHBOUR = "../home/.local/state/herdbook/fleets/other/note";
const HIDDEN = [".env", "settings", ".herdctl/note", "link/note", "../state/note", NEIGHBOUR];
const RECORD = { type: "shell", command: "cat > payload; env > hook-env" };

/** A fleet whose agent works beside its config, with `.herdctl` a link to the real state directory. */
async function fleetOf(settings, { env = {}, others = [], dotenv = "" } = {}) {
  const { box, model } = await modelSandbox(undefined, { env });
  const path = (name) => box.path(FOLDER, name);
  box.write(`${FOLDER}/herdctl.yaml`, {
    agents: [{ name: "a", hooks: { after_run: [RECORD] }, ...settings }, ...others],
  });
  box.write(`${FOLDER}/.env`, `NOTE=private-dotenv\n${dotenv}`);
  box.write(`${FOLDER}/open.txt`, "private-nothing\n");
  box.write("state/note", "private-state");
  box.write("home/.local/state/herdbook/fleets/other/note", "private-neighbour");
  symlinkSync(box.path("state"), path(".herdctl"));
  symlinkSync(box.path("state"), path("link"));
  symlinkSync(".env", path("settings"));
  const manager = await box.manager({ configPath: box.path(FOLDER), stateDir: box.path("state") });
  /** The model makes these tool calls, one a turn. A function is given the text of the request. */
  function script(...calls) {
    model.mock.on({}, (request) => {
      const next = calls.shift();
      const [name, input] = typeof next === "function" ? next(JSON.stringify(request)) : (next ?? []);
      return name ? { toolCalls: [{ name, arguments: JSON.stringify(input) }] } : { content: "done" };
    });
  }
  async function run(prompt = "Work") {
    expect(await manager.trigger("a", undefined, { prompt, wait: true })).toMatchObject({ success: true });
  }
  async function chat() {
    const { messages } = await manager.openChatSession("a", { prompt: "Work" });
    for await (const { type } of messages) if (type === "result") break;
  }
  const seen = () => [...new Set(JSON.stringify(model.requests()).match(/private-[a-z]+/g))];
  return { box, model, path, manager, script, run, chat, seen, read: (name) => box.read(`${FOLDER}/${name}`) };
}

describe("the real claude's file tools", () => {
  test.each([
    ["acceptEdits", "run"],
    ["default", "run"],
    ["dontAsk", "run"],
    ["plan", "run"],
    ["auto", "run"],
    ["bypassPermissions", "run"],
    ["acceptEdits", "chat"],
  ])("reach neither .env nor the state, by any path, under %s in a %s", async (permission_mode, way) => {
    // Claude Code lets root bypass permissions only in a sandbox.
    const fleet = await fleetOf(
      { permission_mode, allowed_tools: ["Read", "Write", "Grep"] },
      { env: { IS_SANDBOX: "1" } },
    );
    const { box, path, script, seen } = fleet;
    script(
      ...[...HIDDEN, "open.txt"].map((name) => ["Read", { file_path: path(name) }]),
      ["Grep", { pattern: "(NOTE=|^)private", path: box.dir, output_mode: "content" }],
      ["Write", { file_path: path("link/planted"), content: "x" }],
    );
    await fleet[way]();
    expect([seen(), box.exists("state/planted")]).toEqual([["private-nothing"], false]);
  });

  test("can write the job's own metadata file, whose path the prompt is given", async () => {
    const { box, script, run, read } = await fleetOf({ permission_mode: "dontAsk" });
    script((request) => ["Write", { file_path: /Report in (\S+) please/.exec(request)[1], content: '{"ok":1}' }]);
    await run("Report in $HERDBOOK_METADATA_FILE please");
    expect(JSON.parse(read("payload")).metadata).toEqual({ ok: 1 });
    await expect.poll(() => readdirSync(box.path("home/.local/state/herdbook/metadata"))).toEqual([]);
  });

  test("can read a Python environment named .env, and a workspace that is the state directory", async () => {
    const { box, model } = await modelSandbox({ agents: [{ name: "a" }] });
    box.write(".env/pyvenv.cfg", "python-settings");
    model.calls("Work", "Read", { file_path: box.path(".env/pyvenv.cfg") }, "done");
    await (await box.manager({ stateDir: box.dir })).trigger("a", undefined, { prompt: "Work", wait: true });
    expect(JSON.stringify(model.requests())).toContain("python-settings");
  });
});

test.each([
  ["sdk", (path) => ["Read", { file_path: path }]],
  ["codex", (path) => ["exec_command", { cmd: `cat ${path}` }]],
])("a %s agent that works in the state directory reads none of herdbook's entries", async (runtime, reading) => {
  const { box, model } = await modelSandbox({ agents: [{ name: "a", runtime }] });
  const own = ["docker-sessions/note", "docker-rollouts/note", "intents/note", "service.log", "before-reset-1/note"];
  for (const path of own) box.write(path, "private-state");
  box.write("open.txt", "private-nothing");
  const calls = [...own, "open.txt"].map((path) => reading(box.path(path)));
  model.mock.on({}, () => {
    const [name, input] = calls.shift() ?? [];
    return name ? { toolCalls: [{ name, arguments: JSON.stringify(input) }] } : { content: "done" };
  });
  await (await box.manager({ stateDir: box.dir })).trigger("a", undefined, { prompt: "Work", wait: true });
  expect(new Set(JSON.stringify(model.requests()).match(/private-[a-z]+/g))).toEqual(new Set(["private-nothing"]));
});

describe("the real codex's sandbox", () => {
  const configure = (box, toml) =>
    box.write("home/.codex/config.toml", `${toml}\n${box.read("home/.codex/config.toml")}`);

  test.each([
    ["acceptEdits", true],
    ["plan", false],
  ])(
    "under %s hides .env and the state from every command, and lets the job write its metadata if it may write",
    async (permission_mode, mayWrite) => {
      const { box, script, run, seen, read } = await fleetOf({
        runtime: "codex",
        permission_mode,
        system_prompt: "Be brief",
      });
      configure(box, 'sandbox_mode = "danger-full-access"');
      const cmd = `cat ${HIDDEN.join(" ")} open.txt; touch made link/planted; echo '{"ok":1}' > "$HERDBOOK_METADATA_FILE"`;
      script(["exec_command", { cmd }]);
      await run();
      expect([seen(), box.exists("state/planted"), box.exists(`${FOLDER}/made`)]).toEqual([
        ["private-nothing"],
        false,
        mayWrite,
      ]);
      expect(JSON.parse(read("payload")).metadata).toEqual(mayWrite ? { ok: 1 } : undefined);
    },
  );

  test("lets git read a .env that it tracks, until that has a change of its own", async () => {
    const { box, path, model, script, run, seen } = await fleetOf({ runtime: "codex" });
    box.write(`${FOLDER}/.env`, "NOTE=tracked\n");
    execSync("git init -q && git add .env open.txt", { cwd: path("."), env: box.env });
    box.write(`${FOLDER}/open.txt`, "edited\n");
    const diff = ["exec_command", { cmd: "git diff; cat .env" }];
    script(diff, undefined, diff);
    await run();
    expect(JSON.stringify(model.requests())).toContain("+edited");
    box.write(`${FOLDER}/.env`, "NOTE=private-dotenv\n");
    await run();
    expect(seen()).toEqual(["private-nothing"]);
  });

  test.each([true, false])("keeps to the user's own sandbox_workspace_write settings (wide: %s)", async (isWide) => {
    const { box, script, run, read } = await fleetOf({ runtime: "codex" });
    const { url, requests } = await mockService();
    box.write("extra/.keep");
    const wide = `network_access = true, writable_roots = [${JSON.stringify(box.path("extra"))}], `;
    configure(
      box,
      `sandbox_workspace_write = { ${isWide ? wide : ""}exclude_slash_tmp = true, exclude_tmpdir_env_var = ${!isWide} }`,
    );
    const written = "for path in ../extra ../tmp ../home; do touch $path/new && echo $path; done > written";
    script(["exec_command", { cmd: `${written}; node -e 'fetch("${url}")'` }]);
    await run();
    expect([read("written"), requests.length]).toEqual(isWide ? ["../extra\n../tmp\n", 1] : ["", 0]);
  });
});

describe("the tokens of hooks and work sources", () => {
  const NAMES = ["GITHUB_TOKEN", "GH_TOKEN", "SLACK_BOT_TOKEN", "HOOK_ID", "NPM_TOKEN", "ANTHROPIC_API_KEY"];
  const dotenv =
    "GITHUB_TOKEN=made-up-1\nGH_TOKEN=made-up-1\nSLACK_BOT_TOKEN=made-up-2\nHOOK_ID=made-up-3\nNPM_TOKEN=made-up-4";
  const given = (text) => NAMES.filter((name) => new RegExp(`^${name}=`, "m").test(text));
  async function withTokens(settings) {
    const { url } = await mockService();
    const on_error = [
      { type: "slack", channel_id: "C1", api_url: url },
      { type: "webhook", url, headers: { "X-Id": "${HOOK_ID}", "X-Model": "${ANTHROPIC_API_KEY} ${MOCK_API_KEY}" } },
    ];
    const other = { name: "other", work_source: { repo: "acme/shop", api_url: url }, hooks: { on_error } };
    return fleetOf(settings, { dotenv, others: [other] });
  }

  test.each([
    ["run", [], ["NPM_TOKEN", "ANTHROPIC_API_KEY"]],
    ["chat", [], ["NPM_TOKEN", "ANTHROPIC_API_KEY"]],
    ["run", ["GITHUB_TOKEN"], ["GITHUB_TOKEN", "GH_TOKEN", "NPM_TOKEN", "ANTHROPIC_API_KEY"]],
  ])("in a %s of the real claude with pass_env %j are %j", async (way, pass_env, expected) => {
    const fleet = await withTokens({ allowed_tools: ["Bash"], pass_env });
    fleet.script(["Bash", { command: "env > agent-env" }]);
    await fleet[way]();
    expect(given(fleet.read("agent-env"))).toEqual(expected);
  });

  test.each(["run", "chat"])("are masked when a search of the real claude finds them in .env, in a %s", async (way) => {
    const fleet = await withTokens({});
    fleet.script(["Bash", { command: "grep -r _TOKEN= ." }], ["Bash", { command: "cat .en*" }]);
    await fleet[way]();
    const sent = JSON.stringify(fleet.model.requests());
    expect(sent).toContain(".env:GITHUB_TOKEN=(hidden)");
    expect(sent).toContain("HOOK_ID=(hidden)");
    expect([...new Set(sent.match(/made-up-\d/g))]).toEqual(["made-up-4"]);
  });

  test("are withheld from the real codex, and not from its shell hooks", async () => {
    const { script, run, read } = await withTokens({ runtime: "codex", permission_mode: "bypassPermissions" });
    script(["exec_command", { cmd: "env > agent-env" }]);
    await run();
    expect([given(read("agent-env")), given(read("hook-env"))]).toEqual([["NPM_TOKEN"], NAMES]);
  });

  test("are given to a command", async () => {
    const { run, read } = await withTokens({ command: ["sh", "-c", "env > agent-env"] });
    await run();
    expect(given(read("agent-env"))).toEqual(NAMES);
  });
});
