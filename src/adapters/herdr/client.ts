import { join } from "node:path";
import { type Clock, pause } from "../../common/clock.js";
import { configHome } from "../../config/home.js";
import { DispatchError, hasCode } from "../../errors/dispatch.js";
import { ask } from "../line-socket.js";
import type { Agent, Methods, Snapshot } from "./api.js";

const OLDEST_PROTOCOL = 20;
const REQUEST_TIMEOUT_MS = 15_000;
const SHELL_START_MS = 10_000;
const POLL_MS = 100;

/** Herdr types nothing when it answers with one of these. After any other error it may have. */
export const REFUSED_BEFORE_TYPING = [
  "herdr_unavailable",
  "empty_agent_prompt",
  "agent_not_found",
  "agent_blocked",
  "agent_not_ready",
];

export function isPromptable({ agent_status: status, launch_pending: isLaunching }: Agent): boolean {
  return (status === "idle" || status === "done") && !isLaunching;
}

/** The default Herdr server, whichever session this process runs in: roles must be the same for every caller. */
export class Herdr {
  readonly socket: string;

  constructor(
    private readonly clock: Clock,
    env: NodeJS.ProcessEnv,
    private readonly signal?: AbortSignal,
  ) {
    this.socket = join(configHome(env), "herdr/herdr.sock");
  }

  /** `waitMs` is how long Herdr itself may wait before it answers. */
  async call<Method extends keyof Methods>(
    method: Method,
    params: Methods[Method][0],
    waitMs = 0,
  ): Promise<Methods[Method][1]> {
    return ask("herdr", this.socket, { id: method, method, params }, waitMs + REQUEST_TIMEOUT_MS, this.signal);
  }

  async snapshot(): Promise<Snapshot> {
    const { snapshot } = await this.call("session.snapshot", {});
    if (snapshot.protocol >= OLDEST_PROTOCOL) return snapshot;
    throw new DispatchError(
      "unsupported_herdr",
      `Herdr speaks protocol ${snapshot.protocol}, and ${OLDEST_PROTOCOL} is the oldest that will do.`,
    );
  }

  /** By name or by pane. */
  async findAgent(target: string): Promise<Agent | undefined> {
    try {
      return (await this.call("agent.get", { target })).agent;
    } catch (error) {
      if (hasCode(error, "agent_not_found")) return undefined;
      throw error;
    }
  }

  prompt(target: string, text: string) {
    const wait = { until: ["working", "blocked"], timeout_ms: 10_000 };
    return this.call("agent.prompt", { target, text, wait }, wait.timeout_ms);
  }

  /** Herdr loses what is typed into a pane whose shell has not started. */
  async runInShell(paneId: string, line: string): Promise<void> {
    await this.poll(SHELL_START_MS, async () => {
      const { process_info: info } = await this.call("pane.process_info", { pane_id: paneId });
      return info.shell_pid && info.foreground_process_group_id === info.shell_pid;
    });
    await this.call("pane.send_input", { pane_id: paneId, text: line, keys: ["Enter"] });
  }

  /** Returns as soon as the command is typed, which is before the agent can take a prompt. */
  async startAgent(params: Methods["agent.start"][0]): Promise<object> {
    const attempt = () =>
      this.call("agent.start", params).catch((error) => {
        if (!hasCode(error, "agent_pane_busy")) throw error;
      });
    return (await this.poll(SHELL_START_MS, attempt)) ?? this.call("agent.start", params);
  }

  /** The agent in a pane, once it can take a prompt or is asking the user something. */
  async settledAgent(paneId: string, kind: string, timeoutMs: number): Promise<Agent> {
    const settled = await this.poll(timeoutMs, async () => {
      const agent = await this.findAgent(paneId);
      return agent?.agent === kind && (isPromptable(agent) || agent.agent_status === "blocked") && agent;
    });
    if (settled) return settled;
    throw new DispatchError(
      "agent_not_ready",
      `No ${kind} was ready in pane ${paneId} after ${timeoutMs / 1000} s. The pane was left as it is.`,
    );
  }

  /** Nothing if the time ran out. */
  async poll<Value>(
    timeoutMs: number,
    look: () => Promise<Value> | Value,
  ): Promise<Exclude<NonNullable<Value>, false> | undefined> {
    for (
      const deadline = this.clock.monotonic() + timeoutMs;
      this.clock.monotonic() < deadline;
      await pause(this.clock, POLL_MS)
    ) {
      const found = await look();
      if (found) return found as Exclude<NonNullable<Value>, false>;
    }
    return undefined;
  }
}
