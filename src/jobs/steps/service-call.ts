import type { Notification, NotificationContent } from "../../adapters/notify/send.js";
import { watcherProgram } from "../../adapters/processes/detached-watcher.js";
import { RUN_VARIABLE } from "../../adapters/processes/process-table.js";
import type { StepResult } from "../../commands/steps.js";
import type { StepSettings } from "./step-file.js";
import type { StepCommand, StepContext } from "./step-kind.js";

/** Extra time for Node to start. After that, the sending process enforces its own timeout. */
const START_UP_MS = 20_000;

/** A request to an outside service. A process of its own sends it, so that it outlives the job's watcher. */
export function serviceCall(
  { settings: { token, tokenVariable }, file }: StepContext<StepSettings>,
  work: NotificationContent,
  timeoutMs: number,
): StepCommand | StepResult {
  if (tokenVariable && !token) return { status: "failed", detail: `${tokenVariable} was not set when the job started` };
  const notification: Notification = { ...work, token: token ?? "", timeoutMs };
  return {
    timeoutMs: timeoutMs + START_UP_MS,
    setUp: (folder, runId) => ({
      argv: [...watcherProgram(), "notification"],
      cwd: "/",
      env: { ...process.env, ...file.network, [RUN_VARIABLE]: runId, NODE_OPTIONS: undefined },
      files: { folder, stdin: JSON.stringify(notification), relayOutput: false },
    }),
  };
}
