import type { DispatchEvent, DispatchEventOf } from "../events/dispatch.js";

/** An ordinary agent that was started through the broker. The fields are as the broker prints them. */
export type BrokerTask = DispatchEventOf<"worker.requested">["worker"] &
  Partial<DispatchEventOf<"worker.placed">["place"]> & {
    task_id: string;
    state: string;
    error?: string;
    created_at: string;
    updated_at: string;
  };

export function evolveBrokerTask(
  task: BrokerTask | undefined,
  event: DispatchEvent,
  at: string,
): BrokerTask | undefined {
  switch (event.type) {
    case "worker.requested":
      return { task_id: event.taskId, ...event.worker, state: "requested", created_at: at, updated_at: at };
    case "worker.placed":
      return task && { ...task, ...event.place, state: "layout_created", updated_at: at };
    case "worker.observed":
      return task && { ...task, state: event.state, error: event.error, updated_at: at };
    default:
      return task;
  }
}
