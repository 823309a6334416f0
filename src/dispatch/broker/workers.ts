import { DispatchError } from "../../errors/dispatch.js";
import type { DispatchEvent } from "../../events/dispatch.js";
import { dispatchKey } from "../../projections/keys.js";
import { evolveWorker, type Worker } from "../../projections/worker.js";
import type { Found } from "../../store/ledger.js";
import type { DispatchStore } from "../store.js";
import type { RequestOf } from "./requests.js";

const evolve = (worker: Worker | undefined, { event, commit }: Found<DispatchEvent>) =>
  evolveWorker(worker, event, commit.at);

/** As of the last read. */
export function findWorker(dispatch: DispatchStore, taskId: string): Worker | undefined {
  return dispatch.historyOf(dispatchKey.worker(taskId)).reduce(evolve, undefined);
}

export function requireWorker(dispatch: DispatchStore, taskId: string): Worker {
  dispatch.ledger.read();
  const worker = findWorker(dispatch, taskId);
  if (worker) return worker;
  throw new DispatchError("task_not_found", `No task has the id ${taskId}.`);
}

export function allWorkers(dispatch: DispatchStore): Worker[] {
  dispatch.ledger.read();
  const workers = new Map<string, Worker | undefined>();
  for (const found of dispatch.historyOf(dispatchKey.worker())) {
    if ("taskId" in found.event) workers.set(found.event.taskId, evolve(workers.get(found.event.taskId), found));
  }
  return [...workers.values()].flatMap((worker) => worker ?? []);
}

/** Only a change is recorded. */
export async function noteState(
  dispatch: DispatchStore,
  taskId: string,
  state: string,
  error?: string,
): Promise<Worker> {
  await dispatch.commitIfAny(() =>
    findWorker(dispatch, taskId)?.state === state ? [] : [{ type: "worker.observed", taskId, state, error }],
  );
  return requireWorker(dispatch, taskId);
}

/** Newest first. The cursor is a time, so a page never ends between two entries of one instant. */
export function workerHistory(
  dispatch: DispatchStore,
  { task_id, discord_thread_id: thread, limit = 20, before }: RequestOf<"history">,
) {
  dispatch.ledger.read();
  const events: { at: string; event: string; task_id: string; state?: string; task?: Worker }[] = [];
  let nextBefore: string | null = null;
  for (const { event, commit } of dispatch.ledger.find(dispatchKey.worker(task_id))) {
    if (!("taskId" in event) || (before && Date.parse(commit.at) >= Date.parse(before))) continue;
    const past = dispatch.historyOf(dispatchKey.worker(event.taskId)).filter((found) => found.commit.seq <= commit.seq);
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
