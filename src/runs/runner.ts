import type { Host } from "../adapters/host.js";
import type { Gate, RunRequest } from "../adapters/processes/gate.js";
import { type Exit, type Limit, nextRunAction, RUN_POLL_MS } from "../commands/runs.js";
import { Alarm } from "../common/alarm.js";
import { CommitOutcomeUnknownError } from "../errors/ledger.js";
import { RunStartError } from "../errors/runs.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import type { Run } from "./run.js";

export interface Recorder<Recorded = boolean> {
  /** Makes the start durable, before the program runs. If it gives `false`, the program is not run. */
  record(process: ProcessIdentity): Promise<Recorded>;
  /** Undoes the preparations if the program is not to run. It is not called if the start may be on record. */
  abandon?(): unknown;
}

export interface StartedRun {
  process: ProcessIdentity;
  /** Resolves when the wrapper exits. */
  exited: Promise<number>;
}

/**
 * The one way that a program starts: spawn it behind a gate, record it, open the gate. So a crash at any point leaves
 * either nothing running or something recorded. Gives nothing if `record` said no, and throws `RunStartError` if
 * there is no process to record.
 */
export function startRun(host: Host, request: RunRequest, recorder: Recorder): Promise<StartedRun | undefined>;
export function startRun<Recorded extends object>(
  host: Host,
  request: RunRequest,
  recorder: Recorder<Recorded>,
): Promise<StartedRun & { recorded: Recorded }>;
export async function startRun(
  host: Host,
  request: RunRequest,
  recorder: Recorder<unknown>,
): Promise<(StartedRun & { recorded: unknown }) | undefined> {
  let gate: Gate | undefined;
  let mayBeRecorded = false;
  try {
    gate = await host.spawnGated(request).catch((error): never => {
      throw RunStartError.from(error);
    });
    const process = host.processes.identify(gate.pid);
    if (!process) throw new RunStartError("its wrapper died at once");
    const recorded = await recorder.record(process);
    if (!recorded) return undefined;
    const { exited } = gate;
    gate.open();
    [gate, mayBeRecorded] = [undefined, true];
    return { process, exited, recorded };
  } catch (error) {
    // If the start did land, the wrapper's exit file must be there to say that nothing ran.
    mayBeRecorded = error instanceof CommitOutcomeUnknownError;
    throw error;
  } finally {
    // Before the gate closes, so that the wrapper has nowhere to leave an exit file.
    const undone = mayBeRecorded || recorder.abandon?.();
    gate?.close();
    await undone;
  }
}

export interface Limits {
  timeLeftMs(): number;
  maxOutputBytes?: number;
  /** The time between SIGTERM and SIGKILL. */
  graceMs: number;
  signal?: AbortSignal;
  /** Spares the wait for the next look, where the run is a child of this process. */
  exited?: Promise<unknown>;
}

export interface RunEnd {
  /** Absent if it left no exit status, or cannot be seen from here. */
  exit?: Exit;
  stoppedFor?: Limit | "aborted";
}

/** Watches a run until it is over, and stops it at a limit. For a caller that has nothing else to do meanwhile. */
export async function awaitRun(host: Host, run: Run, limits: Limits): Promise<RunEnd> {
  const alarm = new Alarm(host.clock);
  void limits.exited?.then(alarm.ring);
  for (;;) {
    const view = run.view(limits.timeLeftMs(), limits.maxOutputBytes);
    const next = nextRunAction(view, false);
    if (next.action === "finish") return { exit: view.exit };
    const stoppedFor = next.action === "stop" ? next.limit : limits.signal?.aborted ? "aborted" : undefined;
    if (stoppedFor) {
      await run.terminate(() => limits.graceMs);
      return { exit: run.inspect().exit, stoppedFor };
    }
    await alarm.sleep(Math.min(RUN_POLL_MS, next.action === "wait" ? next.ms : 0));
  }
}
