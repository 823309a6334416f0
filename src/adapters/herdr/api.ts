// The part of Herdr's socket API (protocol 20) that is used, with only the fields that are read.

export interface Pane {
  pane_id: string;
  terminal_id: string;
  tab_id: string;
  workspace_id: string;
  agent_status: string;
  /** The kind of agent in it. */
  agent?: string | null;
  /** The shell's directory. Herdr's `foreground_cwd` may be that of any child of the agent. */
  cwd?: string | null;
}

export interface Agent extends Pane {
  name?: string | null;
  launch_pending?: boolean;
}

export interface Snapshot {
  protocol: number;
  workspaces: { workspace_id: string; label: string; worktree?: { checkout_path: string } | null }[];
  tabs: { tab_id: string; workspace_id: string }[];
  panes: Pane[];
  agents: Agent[];
}

interface ProcessInfo {
  shell_pid?: number | null;
  foreground_process_group_id?: number | null;
  foreground_processes?: { pid: number; argv?: string[]; cwd?: string | null }[];
}

interface NewPane {
  cwd: string;
  env?: Record<string, string>;
  focus: false;
}

type Call<Params, Result = object> = [Params, Result];

export interface Methods {
  ping: Call<object, { protocol: number }>;
  "session.snapshot": Call<object, { snapshot: Snapshot }>;
  "workspace.create": Call<NewPane & { label: string }, { root_pane: Pane }>;
  "workspace.move_block": Call<{ workspace_ids: string[]; before_workspace_id?: string }>;
  "tab.create": Call<NewPane & { label: string; workspace_id: string }, { root_pane: Pane }>;
  "tab.rename": Call<{ tab_id: string; label: string }>;
  "tab.move": Call<{ tab_id: string; insert_index: number }>;
  "pane.split": Call<NewPane & { target_pane_id: string; direction: "right" | "down"; ratio?: number }, { pane: Pane }>;
  "pane.current": Call<{ caller_pane_id: string }, { pane: Pane }>;
  "pane.close": Call<{ pane_id: string }>;
  "pane.send_input": Call<{ pane_id: string; text: string; keys: string[] }>;
  "pane.process_info": Call<{ pane_id: string }, { process_info: ProcessInfo }>;
  "agent.start": Call<{ name: string; kind: string; pane_id: string; args: string[]; timeout_ms: number }>;
  "agent.get": Call<{ target: string }, { agent: Agent }>;
  "agent.rename": Call<{ target: string; name: string }, { agent: Agent }>;
  "agent.prompt": Call<
    { target: string; text: string; wait: { until: string[]; timeout_ms: number } },
    { agent: Agent }
  >;
  "agent.wait": Call<{ target: string; until: string[]; timeout_ms: number }, { agent: Agent }>;
  "agent.read": Call<{ target: string; source: "recent_unwrapped"; lines: number }, { read: object }>;
}
