import { type Clock, pause } from "../../common/clock.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import type { ProcessRow, ProcessScan, ProcessTable } from "./process-table.js";
import { SharedScans } from "./shared-scans.js";

const POLL_MS = 10;
const LONGEST_POLL_MS = 200;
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
  const scans = SharedScans.of({ processes, clock });
  let members: ProcessRow[] = [];
  const anyLeft = async () => {
    members = (await scans.next()).family(leader, marker, members);
    return members.length > 0;
  };
  const signalAll = (signal: NodeJS.Signals) => {
    for (const { pid } of members) processes.signal(pid, signal);
  };
  // Frozen first, so that none can start a child between the last scan and the signal.
  const freezeAndSignal = async (signalFor: (pid: number, scan: ProcessScan) => NodeJS.Signals) => {
    let scan: ProcessScan;
    let [frozen, rounds] = [0, 0];
    do {
      frozen = members.length;
      signalAll("SIGSTOP");
      scan = await scans.again();
      members = scan.family(leader, marker, members);
    } while (members.length > frozen && ++rounds < MOST_FREEZE_ROUNDS);
    for (const { pid } of members) processes.signal(pid, signalFor(pid, scan));
    signalAll("SIGCONT");
  };
  /** Whether they were all gone within the time. */
  const awaitExit = async (limitMs: () => number) => {
    const began = clock.monotonic();
    for (let elapsed = 0; elapsed < limitMs(); elapsed = clock.monotonic() - began) {
      await pause(clock, Math.min(POLL_MS + elapsed / 10, LONGEST_POLL_MS, limitMs() - elapsed));
      if (!(await anyLeft())) return true;
    }
    return false;
  };

  if (!(await anyLeft())) return "graceful";
  if (graceMs() > 0) await freezeAndSignal(() => "SIGTERM");
  if (await awaitExit(graceMs)) return "graceful";
  if (isWrapper) {
    // The wrapper's shells are spared for a moment. They collect the program, which would otherwise linger as a zombie.
    await freezeAndSignal((pid, scan) =>
      scan.commandOf(pid)?.join() === scan.commandOf(leader.pid)?.join() ? "SIGTERM" : "SIGKILL",
    );
    if (await awaitExit(() => WRAPPER_EXIT_MS)) return "forced";
  }
  const giveUpAt = clock.monotonic() + LONGEST_KILL_MS;
  do await freezeAndSignal(() => "SIGKILL");
  while (!(await awaitExit(() => POLL_MS)) && clock.monotonic() < giveUpAt);
  return "forced";
}
