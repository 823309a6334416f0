// What each runtime can do. It is plain data in the lowest layer, so that config, projections and the browser can read it
// without loading a runtime. How each one is run is in src/runtimes. No other code compares a runtime's name.

/** The agent keys that only some runtimes act on. */
export const RUNTIME_KEYS = [
  "max_turns",
  "allowed_tools",
  "setting_sources",
  "mcp_servers",
  "plugins",
  "model",
  "system_prompt",
  "permission_mode",
  "session",
] as const;

export interface Capabilities {
  /** The runtime prompts a model, so the fleet's secrets and state are hidden from it. */
  hasModel: boolean;
  /** Its program is the agent's `command`, which is then required. */
  runsCommand: boolean;
  /** Its jobs have chat sessions, which later jobs can resume or fork. */
  hasSessions: boolean;
  /** Its transcripts are in Claude Code's format, so herdbook can list and show its sessions. */
  listsSessions: boolean;
  /** It reports what a job cost and stops at a cap, so it can keep to a budget. */
  reportsCost: boolean;
  /** The restrictions it enforces. An agent that sets any other does not start. `plan` is the permission mode. */
  enforces: readonly ("tools" | "denied_tools" | "plan")[];
  /** An agent that sets any other of `RUNTIME_KEYS` gets a warning. */
  actsOn: readonly (typeof RUNTIME_KEYS)[number][];
  /** The folder in the state directory that holds the transcripts of its containers. */
  containerFolder?: string;
}

const claude: Capabilities = {
  hasModel: true,
  runsCommand: false,
  hasSessions: true,
  listsSessions: true,
  reportsCost: true,
  enforces: ["tools", "denied_tools", "plan"],
  actsOn: RUNTIME_KEYS,
  containerFolder: "docker-sessions",
};

const TABLE = {
  sdk: claude,
  cli: claude,
  codex: {
    hasModel: true,
    runsCommand: false,
    hasSessions: true,
    listsSessions: false,
    reportsCost: false,
    enforces: ["plan"],
    actsOn: ["model", "system_prompt", "permission_mode", "session"],
    containerFolder: "docker-rollouts",
  },
  command: {
    hasModel: false,
    runsCommand: true,
    hasSessions: false,
    listsSessions: false,
    reportsCost: false,
    enforces: [],
    actsOn: [],
  },
} satisfies Record<string, Capabilities>;

export type Runtime = keyof typeof TABLE;

export const RUNTIMES = Object.keys(TABLE) as [Runtime, ...Runtime[]];
export const CAPABILITIES: Record<Runtime, Capabilities> = TABLE;

export const DEFAULT_RUNTIME: Runtime = "sdk";
/** The runtime of an agent that has a `command` and names none. */
export const DEFAULT_COMMAND_RUNTIME: Runtime = "command";
