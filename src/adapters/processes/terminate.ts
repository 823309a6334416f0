import { type Clock, pause } from "../../common/clock.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import type { ProcessRow, ProcessTable } from "./process-table.js";

const POLL_MS = 10;
const WRAPPER_EXIT_MS = 200;
const MOST_FREEZE_ROUNDS = 5;
/** A process that outlasts SIGKILL this long is stuck in the kernel, or is not ours to signal. */
const LONGEST_KILL_MS = 5000;

/** SIGTERM to a process and all that it started, then SIGKILL to those left. `graceMs` is asked again and again, so it can shrink. */
export async function terminate(
  { processes, clock }: { processes: ProcessTable; clock: Clock },
  leader: ProcessIdentity,
  marker: string,
  graceMs: () => number,
  { isWrapper = false } = {},
): Promise<"graceful" | "forced"> {
  let members: ProcessRow[] = [];
  const look = () => {
    members = processes.family(leader, marker, members);
    return members.length > 0;
  };
  const signalAll = (signal: NodeJS.Signals) => {
    for (const { pid } of members) processes.signal(pid, signal);
  };
  // Frozen first, so that none can start a child between the last look and the signal.
  const freeze = () => {
    for (let frozen = 0, round = 0; members.length > frozen && round < MOST_FREEZE_ROUNDS; round++) {
      frozen = members.length;
      signalAll("SIGSTOP");
      look();
    }
  };
  const freezeAndSignal = (signal: NodeJS.Signals) => {
    freeze();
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
  if (isWrapper) {
    // Its shells are spared for a moment. They collect the program, which would else linger as a zombie.
    freeze();
    const commands = processes.source.commands();
    const isShell = (pid: number) => commands.get(pid)?.join() === commands.get(leader.pid)?.join();
    for (const { pid } of members) processes.signal(pid, isShell(pid) ? "SIGTERM" : "SIGKILL");
    signalAll("SIGCONT");
    for (const until = elapsed() + WRAPPER_EXIT_MS; elapsed() < until;) {
      await pause(clock, POLL_MS);
      if (!look()) return "forced";
    }
  }
  const giveUpAt = elapsed() + LONGEST_KILL_MS;
  do {
    freezeAndSignal("SIGKILL");
    await pause(clock, POLL_MS);
  } while (look() && elapsed() < giveUpAt);
  return "forced";
}
