import type { DispatchEvent, DispatchEventOf } from "../events/dispatch.js";

/** An ordinary agent that was started through the broker, under the names that the broker prints. */
export type Worker = DispatchEventOf<"worker.requested">["worker"] &
  Partial<DispatchEventOf<"worker.placed">["place"]> & {
    task_id: string;
    state: string;
    error?: string;
    created_at: string;
    updated_at: string;
  };

export function evolveWorker(worker: Worker | undefined, event: DispatchEvent, at: string): Worker | undefined {
  switch (event.type) {
    case "worker.requested":
      return { task_id: event.taskId, ...event.worker, state: "requested", created_at: at, updated_at: at };
    case "worker.placed":
      return worker && { ...worker, ...event.place, state: "layout_created", updated_at: at };
    case "worker.observed":
      return worker && { ...worker, state: event.state, error: event.error, updated_at: at };
    default:
      return worker;
  }
}
