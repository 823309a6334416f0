import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Gate, RunRequest } from "../../adapters/processes/gate.js";
import { RunFolder } from "../../adapters/processes/run-folder.js";
import type { ClaimedDelivery } from "../../commands/handlers.js";
import type { Exit } from "../../commands/runs.js";
import { DispatchError } from "../../errors/dispatch.js";
import type { DispatchEventOf, Outcome } from "../../events/dispatch.js";
import { Run } from "../../runs/run.js";
import type { DispatchStore } from "../store.js";

export const GRACE_MS = 5000;

export type RunHandle = Pick<DispatchEventOf<"handler.claimed">, "runId" | "folder" | "process">;

export function newRunId(kind: "handler" | "verifier"): string {
  return `${kind}-${randomUUID().slice(-12)}`;
}

/** Spawns it behind its gate, with a folder of its own under `executionDir`. */
export async function spawnHeld(
  { host }: DispatchStore,
  executionDir: string,
  runId: string,
  request: RunRequest,
): Promise<{ gate: Gate; handle: RunHandle }> {
  const folder = new RunFolder(host.disk, join(executionDir, "runs", runId));
  host.disk.makeDirectory(folder.path);
  const gate = await host.spawnGated({ ...request, files: { folder, stdin: "", relayOutput: true, inOneFile: true } });
  const process = host.processes.identify(gate.pid);
  if (!process) throw new DispatchError("internal_error", "The wrapper died before it was given its program.");
  return { gate, handle: { runId, folder: folder.path, process } };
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
export function seenEnd(
  dispatch: DispatchStore,
  { claim, hasOverrun }: ClaimedDelivery,
): { outcome?: Outcome } | undefined {
  const run = runOf(dispatch, claim);
  const seen = run.inspect();
  if (seen.state !== "exited" && seen.state !== "vanished") return undefined;
  const exit = seen.state === "exited" ? seen.exit : undefined;
  const wasStopped = hasOverrun && (!exit || (exit.ran && exit.signalled));
  if (wasStopped) return run.hasProcesses() ? undefined : { outcome: outcomeOf(dispatch, claim, undefined) };
  return { outcome: exit && outcomeOf(dispatch, claim, exit) };
}
