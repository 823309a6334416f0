import { DispatchError } from "../../errors/dispatch.js";
import type { DispatchEvent } from "../../events/dispatch.js";
import { type BrokerTask, evolveBrokerTask } from "../../projections/broker-task.js";
import { dispatchKey } from "../../projections/keys.js";
import type { Found } from "../../store/ledger.js";
import type { DispatchStore } from "../store.js";
import type { RequestOf } from "./requests.js";

const evolve = (task: BrokerTask | undefined, { event, commit }: Found<DispatchEvent>) =>
  evolveBrokerTask(task, event, commit.at);

/** As of the last read. */
export function findTask(dispatch: DispatchStore, taskId: string): BrokerTask | undefined {
  return dispatch.historyOf(dispatchKey.brokerTask(taskId)).reduce(evolve, undefined);
}

export function requireTask(dispatch: DispatchStore, taskId: string): BrokerTask {
  dispatch.ledger.read();
  const task = findTask(dispatch, taskId);
  if (task) return task;
  throw new DispatchError("task_not_found", `No task has the id ${taskId}.`);
}

export function allTasks(dispatch: DispatchStore): BrokerTask[] {
  dispatch.ledger.read();
  const tasks = new Map<string, BrokerTask | undefined>();
  for (const found of dispatch.historyOf(dispatchKey.brokerTask())) {
    if ("taskId" in found.event) tasks.set(found.event.taskId, evolve(tasks.get(found.event.taskId), found));
  }
  return [...tasks.values()].flatMap((task) => task ?? []);
}

/** Only a change is recorded. */
export async function recordState(
  dispatch: DispatchStore,
  taskId: string,
  state: string,
  error?: string,
): Promise<BrokerTask> {
  await dispatch.commitIfAny(() =>
    findTask(dispatch, taskId)?.state === state ? [] : [{ type: "worker.observed", taskId, state, error }],
  );
  return requireTask(dispatch, taskId);
}

/** Newest first. The cursor is a time, so a page never ends between two entries of one instant. */
export function taskHistory(
  dispatch: DispatchStore,
  { task_id, discord_thread_id: thread, limit = 20, before }: RequestOf<"history">,
) {
  dispatch.ledger.read();
  const events: { at: string; event: string; task_id: string; state?: string; task?: BrokerTask }[] = [];
  let nextBefore: string | null = null;
  for (const { event, commit } of dispatch.ledger.find(dispatchKey.brokerTask(task_id))) {
    if (!("taskId" in event) || (before && Date.parse(commit.at) >= Date.parse(before))) continue;
    const past = dispatch
      .historyOf(dispatchKey.brokerTask(event.taskId))
      .filter((found) => found.commit.seq <= commit.seq);
    const task = past.reduce(evolve, undefined);
    if (thread && task?.discord_thread_id !== thread) continue;
    const last = events.at(-1);
    if (last && events.length >= limit && last.at !== commit.at) {
      nextBefore = last.at;
      break;
    }
    events.push({ at: commit.at, event: event.type, task_id: event.taskId, state: task?.state, task });
  }
  return {
    type: "history",
    events,
    order: "newest_first",
    next_before: nextBefore,
    retention_days: null,
    malformed_lines: 0,
  };
}
