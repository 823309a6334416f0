import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { RunRequest } from "../../adapters/processes/gate.js";
import { RunFolder } from "../../adapters/processes/run-folder.js";
import type { ClaimedSubmission } from "../../commands/handlers.js";
import { type Exit, isOver, type RunState } from "../../commands/runs.js";
import type { DispatchEventOf, Outcome } from "../../events/dispatch.js";
import { Run } from "../../runs/run.js";
import type { DispatchStore } from "../store.js";

export const GRACE_MS = 5000;

export type RunHandle = Pick<DispatchEventOf<"handler.claimed">, "runId" | "folder" | "process">;

/** The id and folder of a handler's or verifier's run, before it has a process. */
export function newRun(kind: "handler" | "verifier", executionDir: string): Omit<RunHandle, "process"> {
  const runId = `${kind}-${randomUUID().slice(-12)}`;
  return { runId, folder: join(executionDir, "runs", runId) };
}

/** Creates the run's folder, and sends all of its output to one log there. */
export function loggedTo({ host }: DispatchStore, path: string, request: RunRequest): RunRequest {
  host.disk.makeDirectory(path);
  return {
    ...request,
    files: { folder: new RunFolder(host.disk, path), stdin: "", relayOutput: true, inOneFile: true },
  };
}

export function runOf({ host }: DispatchStore, { runId, process, folder }: RunHandle): Run {
  return new Run(host, runId, process, new RunFolder(host.disk, folder));
}

/** How a run came out. With no `exit`, it was stopped for its timeout. */
export function outcomeOf({ host }: DispatchStore, handle: RunHandle, exit: Exit | undefined): Required<Outcome> {
  const folder = new RunFolder(host.disk, handle.folder);
  const facts = { log: folder.stdout, finished_at: (exit?.atMs ?? host.clock.now()) / 1000 };
  if (!exit)
    return { status: "failed", result: { outcome: "timeout", effects: "unknown: it was stopped part way", ...facts } };
  if (!exit.ran)
    return {
      status: "failed",
      result: {
        outcome: "not_started",
        reason: "the process that claimed it stopped before it could start it",
        ...facts,
      },
    };
  const result = {
    exit_code: exit.code,
    ...facts,
    ...(folder.isOutputCut && { log_incomplete: true }),
    verification: "exit status only",
  };
  return { status: exit.code === 0 ? "completed" : "failed", result };
}

/** Nothing while the handler runs, or cannot be seen. With no `outcome`, it is lost. */
export function observedEnd(
  dispatch: DispatchStore,
  { claim, hasOverrun }: ClaimedSubmission,
  state: RunState = runOf(dispatch, claim).inspect(),
): { outcome?: Outcome } | undefined {
  if (!isOver(state)) return undefined;
  const { exit } = state;
  const wasStopped = hasOverrun && (!exit || (exit.ran && exit.signalled));
  if (!wasStopped) return { outcome: exit && outcomeOf(dispatch, claim, exit) };
  return runOf(dispatch, claim).hasProcesses() ? undefined : { outcome: outcomeOf(dispatch, claim, undefined) };
}
