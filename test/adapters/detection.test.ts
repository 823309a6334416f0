import { describe, expect, test } from "vitest";
import { Census } from "../../src/adapters/detection/census.js";
import { systemHost } from "../../src/adapters/host.js";
import { macosProcesses } from "../../src/adapters/processes/macos.js";
import { ProcessTable } from "../../src/adapters/processes/process-table.js";
import { tempDirectory } from "../support/sandbox.js";

const SELF = 999;

/** A Mac whose `ps` and `lsof` print these `[pid, parent, command line, directory, executable]`. */
function agentsAmong(rows, { self = [[SELF, 1, "node fleet"]] } = {}) {
  const all = [[1, 0, "/sbin/launchd"], ...self, ...rows];
  const lines = (line) => all.map((row) => `${String(row[0]).padStart(5)} ${line(row)}\n`).join("");
  const run = (program, words) => {
    const last = words.at(-1);
    if (program.endsWith("sysctl")) return "UUID\n";
    if (program.endsWith("lsof")) {
      expect(words).toContain("-a");
      const [pids, kind] = [words[words.indexOf("-p") + 1].split(","), words[words.indexOf("-d") + 1]];
      const files = all.map((row) => [row[0], row[kind === "cwd" ? 3 : 4]]);
      return files
        .map(([pid, path]) => (path && pids.includes(`${pid}`) ? `p${pid}\nf${kind}\nn${path}\n` : ""))
        .join("");
    }
    if (last === "pid=,comm=") return lines(([, , command]) => command.split(/ (?!Support)/)[0]);
    if (last === "pid=,args=") return lines(([, , command]) => command);
    if (last === "pid=,command=")
      return lines(([pid, , command]) => `${command} A=b${pid < SELF ? " FLEET_OWNER=my team" : ""} Z=y`);
    const table = lines(([pid, parent]) => `${parent} ${pid} S Mon Jan  4 10:00:00 2027`).split("\n");
    return table.filter((line) => words[0] !== "-p" || Number.parseInt(line, 10) === Number(words[1])).join("\n");
  };
  const processes = new ProcessTable(macosProcesses(run), SELF);
  return new Census({ ...systemHost, processes }, { HOME: "/nowhere" }).agents();
}

describe("on sample macOS ps and lsof output", () => {
  test.each([
    ["claude", "claude --resume x"],
    ["claude", "/Users/u/.local/share/claude/versions/2.1.358"],
    ["claude", "/Users/u/Library/Application Support/x/claude --print"],
    ["claude", "node /opt/lib/node_modules/@anthropic-ai/claude-code/cli.js"],
    ["codex", "/opt/vendor/aarch64-apple-darwin/bin/codex exec"],
    ["gemini", "node --max-old-space-size=8192 /opt/homebrew/bin/gemini"],
    ["cursor", "/Users/u/.local/bin/agent --use-system-ca /Users/u/.local/share/cursor-agent/versions/1/index.js"],
    ["opencode", "/opt/node_modules/opencode-ai/bin/opencode.exe"],
    ["amp", "/opt/node_modules/@ampcode/cli/bin/amp.exe"],
    ["aider", "python3.12 -m aider"],
    ["pi", "pi", "/opt/homebrew/bin/node"],
    ["aider", "aider -v"],
    [undefined, "codex -c a=b app-server"],
    [undefined, "vim claude"],
    [undefined, "node build.js src/opencode"],
    [undefined, "sh -c claude"],
    [undefined, "claude daemon run"],
    [undefined, "claude --bg-spare"],
    [undefined, "claude mcp list"],
    [undefined, "/Applications/Claude.app/Contents/MacOS/Claude"],
    [undefined, "/usr/bin/agent --daemon"],
    [undefined, "amp notes.txt", "/usr/local/bin/amp"],
    [undefined, "pi 100", "/usr/bin/pi"],
  ])("%s: %s", (kind, command, executable?) => {
    const { agents } = agentsAmong([[10, 1, command, tempDirectory(), executable]]);
    expect(agents.map((agent) => agent.kind)).toEqual(kind ? [kind] : []);
  });

  test("a launcher and its program are one agent, in the directory that it was given and of its FLEET_OWNER", () => {
    const [here, there] = [tempDirectory(), tempDirectory()];
    const { agents } = agentsAmong([
      [10, 1, `node /opt/@openai/codex/bin/codex.js --cd ${there}`, here],
      [11, 10, `/opt/vendor/bin/codex --cd ${there}`, here],
    ]);
    expect(agents).toMatchObject([
      { workspace: { path: there }, declaredParty: "my team", lineage: [{ pid: 10 }, { pid: 1 }] },
    ]);
  });

  test("an agent that another of its kind started elsewhere is an agent of its own", () => {
    const [here, there, named] = [tempDirectory(), tempDirectory(), tempDirectory()];
    const { agents } = agentsAmong([
      [10, 1, "codex", here],
      [11, 10, "codex exec", there],
      [12, 10, `codex -C${named}`, here],
      [13, 1, `opencode ${named}`, here],
    ]);
    expect(agents.map(({ workspace }) => workspace.path)).toEqual([here, there, named, named]);
  });

  test("an agent whose directory cannot be read is named, and a list without fleet itself is no list", () => {
    expect(agentsAmong([[10, 1, "claude"]])).toEqual({
      agents: [],
      unplaced: [expect.stringContaining("claude, pid 10")],
    });
    expect(() => agentsAmong([], { self: [] })).toThrow("process");
  });
});
