import fs from "node:fs";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { hookCommand, planHook } from "../../src/adapters/edit-guard/settings.js";
import { launchCommand } from "../../src/adapters/program/launcher.js";
import { withFleet } from "../support/occupancy.js";

describe("the guard", () => {
  async function claimedRepository() {
    const box = withFleet();
    box.repository("repo");
    await box.claimAs("a", "repo");
    /** The reason for a denial, or nothing. */
    const guard = async (call, env = {}) => {
      const input =
        typeof call === "string" ? call : JSON.stringify({ cwd: box.dir, hook_event_name: "PreToolUse", ...call });
      const { stdout, exitCode } = await box.fleet("hook claude", { input, env: { ...box.env, ...env } });
      expect(exitCode).toBe(0);
      return stdout ? JSON.parse(stdout).hookSpecificOutput.permissionDecisionReason : undefined;
    };
    const write = (path) => ({ tool_name: "Write", tool_input: { file_path: box.path(path) } });
    return { box, guard, write };
  }

  test("denies by the file that is written, for every kind of edit, and names the owner", async () => {
    const { box, guard, write } = await claimedRepository();
    const patch = (header) => `*** Begin Patch\n*** Add File: free\n+x\n*** ${header}: repo/new file\n*** End Patch`;
    const denied = [
      write("repo/new/file"),
      { tool_name: "NotebookEdit", tool_input: { notebook_path: box.path("repo/n.ipynb") } },
      { tool_name: "apply_patch", tool_input: { command: patch("Update File") } },
      { tool_name: "apply_patch", tool_input: { command: patch("Move to") } },
      { tool_name: "Bash", tool_input: { command: `apply_patch <<'E'\n${patch("Delete File")}\nE` } },
    ];
    for (const call of denied) expect(await guard(call)).toContain('claimed by "a"');
    expect(await guard({ ...write("elsewhere"), cwd: box.path("repo") })).toBeUndefined();
    expect(await guard(write("repo/file"), { FLEET_OWNER: "a" })).toBeUndefined();
  });

  test("a claim is still guarded after a folder above it has become a repository", async () => {
    const { box, guard, write } = await claimedRepository();
    box.write("plain/src/file");
    await box.claimAs("b", "plain/src");
    box.repository("plain");
    expect(await guard(write("plain/src/file"))).toContain('"b"');
  });

  test("an agent passes under its own claim or its host's, but not under that of an agent of another party above it", async () => {
    const box = withFleet();
    box.write("call.json", { tool_name: "Write", tool_input: { file_path: box.path("bin/file") } });
    box.write("stand-in/codex", '#!/bin/sh\nshift; eval "$1"; exit\n', 0o755);
    const isDenied = `fleet hook claude < ${box.path("call.json")} | grep -q deny`;
    const agent = await box.standIn(".");
    await agent.run("fleet claim bin --owner a");
    expect([await agent.run(isDenied), await agent.run(`FLEET_OWNER=b ${isDenied}`)]).toEqual([1, 0]);
    await agent.run("fleet release bin --owner a");
    const host = await execa(
      box.path("stand-in/codex"),
      ["app-server", `fleet claim bin --owner ide && ! ${isDenied}`],
      { cwd: box.dir, env: box.env, extendEnv: false, reject: false },
    );
    expect(host.exitCode).toBe(0);
  });

  test("denies if it cannot tell", async () => {
    const { box, guard, write } = await claimedRepository();
    expect(await guard("not json")).toContain("cannot tell");
    box.write("home/.local/state/herdbook/claims/ledger.jsonl", "damage\n");
    expect(await guard(write("elsewhere"))).toContain("ledger.jsonl:1");
  });
});

describe("installing", () => {
  const SETTINGS = "home/.claude/settings.json";
  const theirs = { matcher: "Bash", hooks: [{ type: "command", command: "audit" }] };

  test.each([
    ["two spaces", `${JSON.stringify({ model: "x", hooks: { PreToolUse: [theirs] } }, undefined, 2)}\n`],
    [
      "tabs and CRLF, with a byte-order mark",
      `\ufeff${JSON.stringify({ env: { A: "1" } }, undefined, "\t").replaceAll("\n", "\r\n")}`,
    ],
    ["one line", JSON.stringify({ hooks: { PreToolUse: [theirs] } })],
    ["a compact neighbour", '{\n  "permissions": {"allow": ["a", "é"]}\n}\n'],
    [
      "a hook of the user's that calls fleet too",
      JSON.stringify({ hooks: { PreToolUse: [{ hooks: [{ command: "audit && fleet hook codex" }] }] } }),
    ],
    ["other events", JSON.stringify({ hooks: { Stop: [theirs] } }, undefined, 4)],
  ])("is done once, and undone to the byte: %s", async (_, original) => {
    const box = withFleet();
    box.write("dotfiles/settings.json", original, 0o640);
    fs.mkdirSync(box.path("home/.claude"));
    fs.symlinkSync(box.path("dotfiles/settings.json"), box.path(SETTINGS));
    const changes = async (verb) => (await box.ask(`hook ${verb}`)).data.settings.map(({ changed }) => changed);
    expect([await changes("install"), await changes("install")]).toEqual([[true], [false]]);
    expect(box.read("dotfiles/settings.json").match(/hook claude/g)).toHaveLength(1);
    expect([await changes("uninstall"), await changes("uninstall")]).toEqual([[true], [false]]);
    expect([box.read(SETTINGS), fs.statSync(box.path(SETTINGS)).mode & 0o777]).toEqual([original, 0o640]);
  });

  test.each([
    '{"hooks":null}',
    '{"hooks":{"PreToolUse":null}}',
    '{"hooks":{},"hooks":{"Stop":[]}}',
    '{"hooks":{"PreToolUse":[{"hooks":[{"command":"x"},{"command":"fleet hook claude"}]}]}}',
  ])("%s gets one working hook, and loses it again", async (original) => {
    const box = withFleet();
    box.write(SETTINGS, original);
    await box.ask("hook install");
    expect(JSON.stringify(JSON.parse(box.read(SETTINGS))).match(/hook claude/g)).toHaveLength(1);
    await box.ask("hook uninstall");
    expect(JSON.stringify(JSON.parse(box.read(SETTINGS)))).not.toContain("hook claude");
  });

  test("its own command is known again, whatever its paths hold", () => {
    const box = withFleet();
    for (const folder of ["/plain", "/with space", "/it's; a & b/é"]) {
      planHook(
        "claude",
        hookCommand("claude", launchCommand(`${folder}/fleet.cjs`, `${folder}/node`)),
        box.env,
      ).write();
      expect(JSON.parse(box.read(SETTINGS)).hooks.PreToolUse).toHaveLength(1);
    }
    planHook("claude", undefined, box.env).write();
    expect(box.read(SETTINGS)).toBe("{}\n");
  });

  test("settings that are not JSON are left as they are", async () => {
    const box = withFleet();
    box.write(SETTINGS, "{,");
    expect(await box.ask("hook install")).toMatchObject({
      exitCode: 1,
      error: { message: expect.stringContaining("settings.json") },
    });
    expect(box.read(SETTINGS)).toBe("{,");
  });

  test("the guard of version 0.1.0 is replaced, and not joined by a second", async () => {
    const box = withFleet();
    const command = "/old/node /old/fleet.cjs hook claude || { echo 'The edit guard could not run.' >&2; exit 2; }";
    box.write(SETTINGS, { hooks: { PreToolUse: [{ hooks: [{ type: "command", command }] }] } });
    await box.ask("hook install claude");
    expect(box.read(SETTINGS).match(/hook claude/g)).toHaveLength(1);
    expect(box.read(SETTINGS)).not.toContain("/old/");
  });
});
