/** How one agent program shows in the process table. */
export interface Signature {
  kind: string;
  /** Base names of its program or script. */
  names: string[];
  /** Matches the path of its program or script, whatever that is named. */
  path?: RegExp;
  /** Other programs have its name too, so what really runs must match this. */
  proof?: RegExp;
  /** A subcommand that makes it a management command. */
  notSessions?: string[];
  /** A subcommand that makes it a host of other programs' sessions, with no workspace of its own. */
  hosts?: string[];
  /** Any argument that makes it a helper of another process. */
  helpers?: string[];
  /** Options that name its workspace, in place of its working directory. */
  directoryOptions?: string[];
  /** A path as its first argument names its workspace. */
  takesDirectory?: boolean;
}

const INFORMATION = ["--version", "-v", "-V", "--help", "-h"];
const words = (text: string) => [...text.split(" "), ...INFORMATION];

export const SIGNATURES: Signature[] = [
  {
    kind: "claude",
    names: ["claude", "claude.exe"],
    path: /\/claude\/versions\/[^/]+$|\/@anthropic-ai\/claude-(?:code|agent-sdk)\/(?:cli\.js|cli-wrapper\.cjs)$/,
    notSessions: words(
      "agents attach auth daemon doctor install update upgrade mcp plugin plugins logs stop kill rm setup-token gateway purge bg-pty-host",
    ),
    helpers: ["--bg-pty-host", "--chrome-native-host", "--claude-in-chrome-mcp", "--ripgrep"],
  },
  {
    kind: "codex",
    names: ["codex"],
    path: /\/@openai\/codex\/bin\/codex\.js$|\/codex-(?:x86_64|aarch64)-[\w-]+$/,
    notSessions: words("mcp login logout completion features doctor update help"),
    hosts: ["app-server", "mcp-server"],
    helpers: ["--sandbox-policy-cwd", "--codex-run-as-apply-patch"],
    directoryOptions: ["--cd", "-C"],
  },
  {
    kind: "gemini",
    names: ["gemini"],
    path: /\/@google\/gemini-cli\/.*\/(?:gemini|index)\.js$|\/bundle\/gemini\.js$/,
    notSessions: words("mcp extensions"),
  },
  {
    kind: "cursor",
    names: ["cursor-agent"],
    path: /\/cursor-agent\/versions\/[^/]+\/index\.js$/,
    notSessions: words("login logout status update mcp"),
    helpers: ["worker-server"],
  },
  {
    kind: "opencode",
    names: ["opencode", "opencode.exe", ".opencode"],
    notSessions: words("auth upgrade models stats mcp"),
    hosts: ["serve", "web"],
    takesDirectory: true,
  },
  {
    kind: "amp",
    names: ["amp", "amp.exe"],
    path: /\/@(?:ampcode\/cli|sourcegraph\/amp)\//,
    proof: /\/@(?:ampcode\/cli|sourcegraph\/amp)\/|\/\.amp\//,
    notSessions: words("login logout update mcp"),
  },
  { kind: "aider", names: ["aider"], notSessions: ["--version", "--help", "-h"] },
  {
    kind: "pi",
    names: ["pi"],
    path: /\/pi-coding-agent\/.*cli\.js$/,
    proof: /\/pi-coding-agent\/|\/(?:node|bun)$/,
    notSessions: INFORMATION,
  },
];

/** Interpreters: the script that one runs may be an agent. Cursor's `agent` is a renamed Node. */
export const INTERPRETER = /^(?:node(?:js)?|bun|deno|agent|[Pp]ython[\d.]*|(?:ba|da|z)?sh)$/;
/** With one of these an interpreter runs no script. */
export const INLINE_CODE_OPTION = /^(?:-[a-z]*c|-e|-p|--eval|--print)$/;
export const OPTIONS_WITH_A_VALUE = new Set([
  "-r",
  "--require",
  "--import",
  "--loader",
  "--experimental-loader",
  "-X",
  "-W",
]);

/** Each takes a value, and may come before a subcommand. */
export const LEADING_OPTIONS = new Set(["-c", "--config", "--enable", "--disable", "--profile"]);

/** Claude Code starts these ahead of need. One is idle until it has a session file. */
export const CLAUDE_SPARE = ["--bg-spare", "bg-spare"];
/** Programs that come between an agent and its sandboxed helper in the process tree. */
export const SANDBOX_PROGRAMS = new Set(["bwrap", "codex-linux-sandbox", "sandbox-exec"]);

/** Names the party that a process works for. */
export const OWNER_VARIABLE = "FLEET_OWNER";
