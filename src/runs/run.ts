import type { ProcessTable } from "../adapters/processes/process-table.js";
import type { Exit, RunFolder } from "../adapters/processes/run-folder.js";
import { terminate } from "../adapters/processes/terminate.js";
import type { Clock } from "../common/clock.js";
import type { ProcessIdentity } from "../events/process-identity.js";

/** Every process of a run inherits this variable, which finds even those that have left its session. */
export const RUN_VARIABLE = "HERDBOOK_JOB_ID";

/** The last of a program's output is relayed after it exits. A daemon that it left can hold the pipe open for ever. */
const LONGEST_DRAIN_MS = 1000;

/** A run that has `vanished` left no exit status. An `unknown` one cannot be seen from here. */
export type RunState =
  { state: "running" | "draining" | "unknown" | "vanished"; exit?: undefined } | { state: "exited"; exit: Exit };

export function isOver({ state }: RunState): boolean {
  return state === "exited" || state === "vanished";
}

/** Whether the program of a wrapper that was killed is still at work. A daemon that has left the session is not it. */
export function outlivesWrapper(processes: ProcessTable, id: string, wrapper: ProcessIdentity): boolean {
  return processes.family(wrapper, `${RUN_VARIABLE}=${id}`).some(({ group }) => group === wrapper.pid);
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
    if (outlivesWrapper(processes, this.id, this.wrapper)) return { state: "running" };
    const lateExit = this.folder.readExit();
    return lateExit ? { state: "exited", exit: lateExit } : { state: "vanished" };
  }

  hasProcesses(): boolean {
    return this.#family().length > 0;
  }

  #family() {
    return this.host.processes.family(this.wrapper, this.#marker);
  }

  terminate(graceMs: () => number): Promise<"graceful" | "forced"> {
    return terminate(this.host, this.wrapper, this.#marker, graceMs, { isWrapper: true });
  }
}

/** Only the code is kept: the message can quote arguments, which can hold secrets. */
export function spawnFault(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (!code) throw error;
  return `its process could not be created (${code})`;
}
