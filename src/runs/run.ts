import { type ProcessScan, type ProcessTable, RUN_VARIABLE } from "../adapters/processes/process-table.js";
import type { RunFolder } from "../adapters/processes/run-folder.js";
import { terminate } from "../adapters/processes/terminate.js";
import type { RunState, RunView } from "../commands/runs.js";
import type { Clock } from "../common/clock.js";
import type { ProcessIdentity } from "../events/process-identity.js";

/** The last of a program's output is relayed after it exits. A daemon that it left can hold the pipe open for ever. */
const LONGEST_DRAIN_MS = 1000;

/** Whether the program of a wrapper that was killed is still at work. A daemon that has left the session is not it. */
export function outlivesWrapper(scan: ProcessScan, id: string, wrapper: ProcessIdentity): boolean {
  return scan.family(wrapper, `${RUN_VARIABLE}=${id}`).some(({ group }) => group === wrapper.pid);
}

/** A program under its wrapper, as any process on the machine can see it. */
export class Run {
  readonly #marker: string;

  constructor(
    private readonly host: { processes: ProcessTable; clock: Clock },
    private readonly id: string,
    private readonly wrapper: ProcessIdentity,
    private readonly folder: RunFolder,
  ) {
    this.#marker = `${RUN_VARIABLE}=${id}`;
  }

  inspect(): RunState {
    const { processes, clock } = this.host;
    // The wrapper writes its file and then exits, so only a look after its death is final.
    const liveness = processes.liveness(this.wrapper);
    const exit = this.folder.readExit();
    const isDraining = exit && liveness !== "dead" && Math.abs(clock.now() - exit.atMs) < LONGEST_DRAIN_MS;
    if (exit) return isDraining ? { state: "draining" } : { state: "exited", exit };
    if (liveness !== "dead") return { state: liveness === "alive" ? "running" : "unknown" };
    if (outlivesWrapper(processes.scan(), this.id, this.wrapper)) return { state: "running" };
    const lateExit = this.folder.readExit();
    return lateExit ? { state: "exited", exit: lateExit } : { state: "vanished" };
  }

  view(timeLeftMs: number, maxOutputBytes?: number): RunView {
    const isOutputAtLimit = maxOutputBytes !== undefined && this.folder.outputBytes >= maxOutputBytes;
    return { ...this.inspect(), timeLeftMs, isOutputAtLimit };
  }

  hasProcesses(): boolean {
    return this.host.processes.family(this.wrapper, this.#marker).length > 0;
  }

  terminate(graceMs: () => number): Promise<"graceful" | "forced"> {
    return terminate(this.host, this.wrapper, this.#marker, graceMs, { isWrapper: true });
  }
}
