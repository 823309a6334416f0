import fs from "node:fs";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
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

  test("settings that are not JSON are left as they are", async () => {
    const box = withFleet();
    box.write(SETTINGS, "{,");
    expect(await box.ask("hook install")).toMatchObject({
      exitCode: 1,
      error: { message: expect.stringContaining("settings.json") },
    });
    expect(box.read(SETTINGS)).toBe("{,");
  });

  test("a hook whose program has gone denies", async () => {
    const box = withFleet();
    await box.ask("hook install claude");
    const { command } = JSON.parse(box.read(SETTINGS)).hooks.PreToolUse[0].hooks[0];
    const moved = await execa("sh", ["-c", command.replace("fleet.cjs", "gone.cjs")], { reject: false, input: "{}" });
    expect(moved).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("fleet hook install") });
  });
});
