import type { ProcessIdentity } from "../../events/process-identity.js";
import { type Clock, pause } from "../../store/clock.js";
import type { ProcessRow, ProcessTable } from "./process-table.js";
import type { Exit, RunFolder } from "./run-folder.js";

/** Every process of a run inherits this variable, which finds even those that have left its session. */
export const RUN_VARIABLE = "HERDBOOK_JOB_ID";

export type RunState = { state: "running" | "unknown" | "vanished" } | { state: "exited"; exit: Exit };

const POLL_MS = 10;
const MOST_FREEZE_ROUNDS = 5;
/** A process that outlasts SIGKILL this long is stuck in the kernel, or is not ours to signal. */
const LONGEST_KILL_MS = 5000;

/** A program under its wrapper, as any process on the machine can see it. */
export class Run {
  readonly #marker: string;

  constructor(
    private readonly host: { processes: ProcessTable; clock: Clock },
    id: string,
    private readonly wrapper: ProcessIdentity,
    private readonly folder: RunFolder,
  ) {
    this.#marker = `${RUN_VARIABLE}=${id}`;
  }

  inspect(): RunState {
    const { processes } = this.host;
    let exit = this.folder.readExit();
    if (exit) return { state: "exited", exit };
    const liveness = processes.liveness(this.wrapper);
    if (liveness !== "dead") return { state: liveness === "alive" ? "running" : "unknown" };
    // The wrapper writes its file and then exits, so only a look after its death is final.
    exit = this.folder.readExit();
    if (exit) return { state: "exited", exit };
    const programLives = processes.family(this.wrapper, this.#marker).some(({ group }) => group === this.wrapper.pid);
    return { state: programLives ? "running" : "vanished" };
  }

  /** SIGTERM to all its processes, then SIGKILL to those left. `graceMs` is asked again and again, so it can shrink. */
  async terminate(graceMs: () => number): Promise<"graceful" | "forced"> {
    const { processes, clock } = this.host;
    let members: ProcessRow[] = [];
    const look = () => {
      members = processes.family(this.wrapper, this.#marker, members);
      return members.length > 0;
    };
    const signalAll = (signal: NodeJS.Signals) => {
      for (const { pid } of members) processes.signal(pid, signal);
    };
    // Frozen first, so that none can start a child between the last look and the signal.
    const freezeAndSignal = (signal: NodeJS.Signals) => {
      for (let frozen = 0, round = 0; members.length > frozen && round < MOST_FREEZE_ROUNDS; round++) {
        frozen = members.length;
        signalAll("SIGSTOP");
        look();
      }
      signalAll(signal);
      signalAll("SIGCONT");
    };

    if (!look()) return "graceful";
    const began = clock.monotonic();
    const elapsed = () => clock.monotonic() - began;
    if (graceMs() > 0) freezeAndSignal("SIGTERM");
    while (elapsed() < graceMs()) {
      await pause(clock, Math.min(POLL_MS + elapsed() / 10, 200, graceMs() - elapsed()));
      if (!look()) return "graceful";
    }
    const giveUpAt = elapsed() + LONGEST_KILL_MS;
    do {
      freezeAndSignal("SIGKILL");
      await pause(clock, POLL_MS);
    } while (look() && elapsed() < giveUpAt);
    return "forced";
  }
}
