import { deepEqual, equal } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import Ajv from "ajv/dist/2020.js";
import { execa } from "execa";
import { sharedData } from "./shared-data.js";

export const HERDR_SCHEMA = sharedData("herdr-api.schema.json");

const ajv = new Ajv({ strict: false, validateFormats: false });
if (HERDR_SCHEMA) ajv.addSchema(JSON.parse(readFileSync(HERDR_SCHEMA, "utf8")), "herdr");

const refusal = (code) => Object.assign(new Error(`refused with ${code}`), { isReply: true, code });

/**
 * A stand-in for Herdr on a real socket, which checks every request and reply against Herdr's published schema.
 * Its agents are scripted: they run the last line of a prompt in a real shell, with their pane's environment.
 */
export class FakeHerdr {
  workspaces = [];
  tabs = [];
  panes = [];
  requests = [];
  prompts = [];
  /** The callbacks' shells, as they are started. */
  shells = [];
  /** What a prompt meets: `obey`, `lose`, `stall`, or the code of a refusal. */
  onPrompt = (_prompt) => "obey";
  /** The kind of agent that a typed command becomes, if any. */
  kindOf = ([program]) => (program === "sh" ? "claude" : basename(program));
  /** Awaited before each reply. */
  beforeReply = async (_request) => {};
  #serial = 0;
  #children = [];
  #faults = [];
  #server;

  constructor(private env) {
    this.socket = join(env.HOME, ".config/herdr/herdr.sock");
  }

  /** Throws if any request or reply broke the schema. */
  async close() {
    await this.stop();
    for (const child of this.#children) child.kill("SIGKILL");
    deepEqual(this.#faults, []);
  }

  async listen() {
    mkdirSync(dirname(this.socket), { recursive: true });
    this.#server = createServer((socket) => {
      socket.on("error", () => {});
      createInterface({ input: socket })
        .on("error", () => {})
        .once("line", async (line) => socket.end(`${JSON.stringify(await this.#reply(JSON.parse(line)))}\n`));
    });
    await once(this.#server.listen(this.socket), "listening");
    return this;
  }

  async stop() {
    this.#server?.close();
    this.#server = undefined;
  }

  /** Pane ids last, terminals are new, and agents are resumed without their names. */
  async restart({ resumesAgents = true } = {}) {
    await this.stop();
    for (const pane of this.panes) {
      pane.terminal_id = `term_${++this.#serial}`;
      pane.occupant =
        resumesAgents && pane.occupant ? { ...pane.occupant, name: undefined, pid: this.#pid() } : undefined;
    }
    await this.listen();
  }

  paneOf(target) {
    return this.panes.find((pane) => pane.occupant && (pane.occupant.name === target || pane.pane_id === target));
  }

  addWorkspace(label, cwd, env?) {
    const workspace = { workspace_id: `w${++this.#serial}`, label };
    this.workspaces.push(workspace);
    return this.addTab(workspace.workspace_id, "1", cwd, env);
  }

  addTab(workspace_id, label, cwd, env?) {
    const tab = { tab_id: `${workspace_id}:t${++this.#serial}`, workspace_id, label };
    this.tabs.push(tab);
    return this.#addPane(tab, cwd, env);
  }

  occupy(pane, kind, name?, argv = [kind]) {
    pane.occupant = { kind, name, argv, pid: this.#pid(), status: "idle", looksUntilReady: 0 };
    return pane;
  }

  /** Runs a line as the pane's agent or shell would. */
  run(pane, line, env = {}) {
    const own = { HERDR_ENV: "1", HERDR_SOCKET_PATH: this.socket, HERDR_PANE_ID: pane.pane_id };
    const child = execa("sh", ["-c", line], {
      cwd: pane.cwd,
      env: { ...this.env, ...pane.env, ...own, ...env },
      extendEnv: false,
      reject: false,
      stdin: "ignore",
    });
    this.#children.push(child);
    return child;
  }

  /** Beyond any real pid. */
  #pid() {
    return 5_000_000 + ++this.#serial;
  }

  #addPane({ tab_id, workspace_id }, cwd, env) {
    const pane = {
      pane_id: `${workspace_id}:p${++this.#serial}`,
      terminal_id: `term_${this.#serial}`,
      tab_id,
      workspace_id,
      cwd,
      env,
      shell: this.#pid(),
      isShellReady: false,
    };
    this.panes.push(pane);
    return pane;
  }

  async #reply(request) {
    const check = (part, value) => {
      if (!HERDR_SCHEMA) return value;
      const validate = ajv.getSchema(`herdr#/schemas/${part}`);
      if (!validate(value)) this.#faults.push({ part, value, errors: validate.errors.slice(0, 3) });
      return value;
    };
    this.requests.push(check("request", request));
    try {
      const result = await this.#methods[request.method](request.params);
      await this.beforeReply(request);
      return check("success_response", JSON.parse(JSON.stringify({ id: request.id, result })));
    } catch (error) {
      if (!error.isReply) this.#faults.push(error);
      return check("error_response", { id: request.id, error: { code: String(error.code), message: error.message } });
    }
  }

  #paneInfo = ({ pane_id, terminal_id, tab_id, workspace_id, cwd, occupant }) => ({
    ...{ pane_id, terminal_id, tab_id, workspace_id, cwd, focused: false, revision: 1 },
    foreground_cwd: occupant?.cwd ?? occupant?.children?.find((child) => child.cwd !== cwd)?.cwd ?? cwd,
    agent: occupant?.kind,
    agent_status: occupant?.status ?? "unknown",
  });

  #agentInfo = (pane) => ({
    ...this.#paneInfo(pane),
    name: pane.occupant.name,
    launch_pending: pane.occupant.looksUntilReady > 0 || undefined,
  });
  #tabInfo = (tab) => ({ ...tab, number: 1, focused: false, pane_count: 1, agent_status: "unknown" });
  #workspaceInfo = (workspace) => ({
    ...workspace,
    number: 1,
    focused: false,
    pane_count: 1,
    tab_count: 1,
    active_tab_id: "",
    agent_status: "unknown",
  });

  #created(pane) {
    return { root_pane: this.#paneInfo(pane), tab: this.#tabInfo(this.tabs.at(-1)) };
  }

  #pane(id) {
    const pane = this.panes.find(({ pane_id, aliases }) => pane_id === id || aliases?.includes(id));
    if (!pane) throw refusal("pane_not_found");
    return pane;
  }

  #agent(target) {
    const pane = this.paneOf(target);
    if (!pane) throw refusal("agent_not_found");
    return pane;
  }

  #methods = {
    ping: () => ({ type: "pong", version: "0.8.2", protocol: 20 }),
    "session.snapshot": () => ({
      type: "session_snapshot",
      snapshot: {
        ...{ version: "0.8.2", protocol: 20, layouts: [] },
        workspaces: this.workspaces.map(this.#workspaceInfo),
        tabs: this.tabs.map(this.#tabInfo),
        panes: this.panes.map(this.#paneInfo),
        agents: this.panes.filter(({ occupant }) => occupant).map(this.#agentInfo),
      },
    }),
    "workspace.create": ({ label, cwd, env }) => ({
      type: "workspace_created",
      ...this.#created(this.addWorkspace(label, cwd, env)),
      workspace: this.#workspaceInfo(this.workspaces.at(-1)),
    }),
    "workspace.move_block": ({ workspace_ids: ids, before_workspace_id: anchor }) => {
      const block = ids.map((id) => this.workspaces.find(({ workspace_id }) => workspace_id === id));
      const rest = this.workspaces.filter((workspace) => !block.includes(workspace));
      this.workspaces = rest.toSpliced(
        anchor ? rest.findIndex(({ workspace_id }) => workspace_id === anchor) : rest.length,
        0,
        ...block,
      );
      return { type: "workspace_list", workspaces: this.workspaces.map(this.#workspaceInfo) };
    },
    "tab.create": ({ workspace_id, label, cwd, env }) => ({
      type: "tab_created",
      ...this.#created(this.addTab(workspace_id, label, cwd, env)),
    }),
    "tab.rename": ({ tab_id, label }) => ({
      type: "tab_info",
      tab: this.#tabInfo(
        Object.assign(
          this.tabs.find((tab) => tab.tab_id === tab_id),
          { label },
        ),
      ),
    }),
    "tab.move": ({ tab_id, insert_index }) => {
      equal(insert_index, 0);
      this.tabs.sort((a, b) => Number(b.tab_id === tab_id) - Number(a.tab_id === tab_id));
      return { type: "tab_list", tabs: this.tabs.map(this.#tabInfo) };
    },
    "pane.split": ({ target_pane_id, cwd, env }) => ({
      type: "pane_info",
      pane: this.#paneInfo(this.#addPane(this.#pane(target_pane_id), cwd, env)),
    }),
    "pane.current": ({ caller_pane_id }) => ({
      type: "pane_current",
      pane: this.#paneInfo(this.#pane(caller_pane_id)),
    }),
    "pane.close": ({ pane_id }) => {
      this.panes.splice(this.panes.indexOf(this.#pane(pane_id)), 1);
      return { type: "ok" };
    },
    // A new pane's shell does not have the terminal at the first look, and what is typed before then is lost.
    "pane.process_info": ({ pane_id }) => {
      const pane = this.#pane(pane_id);
      const { pid, argv, cwd = pane.cwd, children = [] } = pane.occupant ?? { pid: pane.shell, argv: ["sh"] };
      const running = {
        foreground_process_group_id: pid,
        foreground_processes: [{ pid, name: argv[0], argv, cwd }, ...children],
      };
      const process_info = { pane_id, shell_pid: pane.shell, ...((pane.isShellReady || pane.occupant) && running) };
      pane.isShellReady = true;
      return { type: "pane_process_info", process_info };
    },
    "pane.send_input": ({ pane_id, text, keys }) => {
      const pane = this.#pane(pane_id);
      if (!pane.isShellReady || text.length > 2000 || keys.join() !== "Enter") return { type: "ok" };
      if (pane.env?.HERDR_DISPATCH_CALLBACK) {
        this.shells.push({ pane, child: this.run(pane, text) });
        return { type: "ok" };
      }
      const argv = execFileSync("sh", ["-c", `printf '%s\\n' ${text}`], { encoding: "utf8" })
        .trimEnd()
        .split("\n");
      this.occupy(pane, this.kindOf(argv), undefined, argv);
      return { type: "ok" };
    },
    "agent.start": ({ name, kind, pane_id, args }) => {
      const pane = this.#pane(pane_id);
      const wasReady = pane.isShellReady;
      pane.isShellReady = true;
      if (!wasReady || pane.occupant) throw refusal("agent_pane_busy");
      if (this.paneOf(name)) throw refusal("agent_name_taken");
      if (!this.kindOf([kind])) throw refusal("agent_start_input_failed");
      this.occupy(pane, kind, name, [kind, ...args]).occupant.looksUntilReady = 2;
      return { type: "agent_started", agent: this.#agentInfo(pane), argv: pane.occupant.argv };
    },
    "agent.get": ({ target }) => {
      const pane = this.#agent(target);
      pane.occupant.looksUntilReady--;
      return { type: "agent_info", agent: this.#agentInfo(pane) };
    },
    "agent.rename": ({ target, name }) => {
      if (this.paneOf(name)) throw refusal("agent_name_taken");
      this.#agent(target).occupant.name = name;
      return { type: "agent_info", agent: this.#agentInfo(this.#agent(target)) };
    },
    "agent.prompt": ({ target, text }) => {
      const pane = this.#agent(target);
      if (pane.occupant.status === "blocked" || pane.occupant.looksUntilReady > 0)
        this.#faults.push(`${target} was prompted too soon`);
      const command = text.split("\n").at(-1);
      const [stage, nonce] = [/--callback (\S+)/, /--nonce (\S+)/].map((pattern) => pattern.exec(command)?.[1]);
      const prompt = { target, text, stage, nonce, command, obey: (env?) => this.run(pane, command, env) };
      const fate = stage ? this.onPrompt(prompt) : "lose";
      if (!["obey", "lose", "stall"].includes(fate)) throw refusal(fate);
      this.prompts.push(prompt);
      if (fate !== "lose") prompt.obey();
      if (fate === "stall") throw refusal("agent_prompt_stalled");
      return { type: "agent_prompted", agent: { ...this.#agentInfo(pane), agent_status: "working" } };
    },
    "agent.wait": ({ target, until }) => {
      if (!until.includes(this.#agent(target).occupant.status)) throw refusal("timeout");
      return { type: "agent_info", agent: this.#agentInfo(this.#agent(target)) };
    },
    "agent.read": ({ target, source }) => {
      const { pane_id, tab_id, workspace_id } = this.#agent(target);
      const read = {
        pane_id,
        tab_id,
        workspace_id,
        source,
        format: "text",
        revision: 1,
        truncated: false,
        text: `screen of ${pane_id}`,
      };
      return { type: "pane_read", read };
    },
  };
}
