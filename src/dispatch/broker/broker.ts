import type { Agent } from "../../adapters/herdr/api.js";
import { Herdr } from "../../adapters/herdr/client.js";
import { asFault, DispatchError } from "../../errors/dispatch.js";
import type { BrokerTask } from "../../projections/broker-task.js";
import type { Dispatch } from "../dispatch.js";
import { LONGEST_WAIT_MS, type RequestOf, readRequest } from "./requests.js";
import { startTask } from "./start-task.js";
import { allTasks, recordState, requireTask, taskHistory } from "./tasks.js";

/**
 * Starts and observes ordinary agents in Herdr, each as a broker task. The operations are the same whether they are
 * asked for over the socket or in this process.
 */
export class Broker {
  readonly #herdr: Herdr;

  constructor(
    private readonly dispatch: Dispatch,
    private readonly allowedRoots = [dispatch.source.home],
  ) {
    this.#herdr = new Herdr(dispatch.host.clock, dispatch.env);
  }

  async perform(operation: unknown, params: unknown): Promise<object> {
    const [{ dispatch }, herdr] = [this, this.#herdr];
    switch (operation) {
      case "health":
        return { type: "health", herdr: await herdr.call("ping", {}) };
      case "snapshot":
        return herdr.call("session.snapshot", {});
      case "tasks":
        return { type: "tasks", tasks: allTasks(dispatch) };
      case "history":
        return taskHistory(dispatch, readRequest("history", params));
      case "dispatch":
        return startTask(dispatch, herdr, this.allowedRoots, readRequest("dispatch", params));
      case "status":
        return { type: "task_status", ...(await this.#findAgent(readRequest("read", params).task_id)) };
      case "read":
        return this.#read(readRequest("read", params));
      case "wait":
        return this.#wait(readRequest("wait", params));
      case "result":
        return this.#result(readRequest("read", params));
      default:
        throw new DispatchError(
          "unknown_operation",
          `The broker has no operation ${JSON.stringify(operation)}. Roles and events are reached through herdr-dispatch itself.`,
        );
    }
  }

  /** A name can pass to another agent, so only the task's own terminal counts. */
  async #findAgent(taskId: string): Promise<{ task: BrokerTask; agent: Agent }> {
    const known = requireTask(this.dispatch, taskId);
    const agent = await this.#herdr.findAgent(known.agent_name);
    if (!agent || agent.terminal_id !== known.terminal_id)
      throw new DispatchError("agent_not_found", `The agent of task ${taskId} is gone.`);
    return { task: await recordState(this.dispatch, taskId, agent.agent_status), agent };
  }

  async #read({ task_id, lines = 120 }: RequestOf<"read">) {
    const { task, agent } = await this.#findAgent(task_id);
    return {
      type: "task_read",
      task,
      read: await this.#herdr.call("agent.read", { target: agent.pane_id, source: "recent_unwrapped", lines }),
    };
  }

  async #wait({ task_id, timeout_ms = LONGEST_WAIT_MS, until }: RequestOf<"wait">) {
    const { agent } = await this.#findAgent(task_id);
    const params = { target: agent.pane_id, until: until?.length ? until : ["idle", "done", "blocked"], timeout_ms };
    const wait = await this.#herdr.call("agent.wait", params, timeout_ms);
    return { type: "task_wait", task: await recordState(this.dispatch, task_id, wait.agent.agent_status), wait };
  }

  /** Gives the task's record even if its agent and pane are gone. */
  async #result(request: RequestOf<"read">) {
    const { task_id } = request;
    const { pane_id } = requireTask(this.dispatch, task_id);
    // What to report if the next query fails.
    let availability = "unavailable";
    const look = async () => {
      const { panes } = await this.#herdr.snapshot();
      availability = panes.some((pane) => pane.pane_id === pane_id) ? "original_agent_missing" : "pane_missing";
      const { agent } = await this.#findAgent(task_id);
      availability = "output_unavailable";
      return { availability: "agent_present", agent, read: (await this.#read(request)).read };
    };
    const live = await look().catch((error) => ({ availability, error: asFault(error).code }));
    return {
      type: "task_result",
      record: requireTask(this.dispatch, task_id),
      history: taskHistory(this.dispatch, readRequest("history", { task_id })),
      live,
      success_verified: false,
      next_step: "An agent's status is not its result. Check the files, tests or commits that it was asked for.",
    };
  }
}
