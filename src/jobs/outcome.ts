import { parseObject, readWholeLines } from "../adapters/json-lines.js";
import type { Exit } from "../commands/runs.js";
import { terminationBy } from "../commands/runs.js";
import { pause } from "../common/clock.js";
import { isoTime } from "../events/commit.js";
import type { JobOutcome } from "../events/job.js";
import type { Job } from "../projections/job.js";
import { outcomeOfExit } from "../runtimes/exit-code.js";
import type { Verdict } from "../runtimes/program.js";
import { protocolOf } from "../runtimes/programs.js";
import type { FleetStore } from "../state/fleet-store.js";
import { isOutputAtLimit } from "./limits.js";

const FIRST_LOOK_BACK_BYTES = 64 * 1024;
const LOST = "Its processes are gone and left no exit status, so its outcome is unknown";
const RESULT_LOST = "The machine has restarted and its output has no result, so what it did and spent is unknown";
const CUT = "Not all of its output could be written, as when the disk is full";
const NEVER_RAN = "The process that was starting it stopped first, so its program never ran";

/** How a job went, once its processes are gone. There is no `exit` if the wrapper was killed. */
export async function outcomeOf(
  store: FleetStore,
  job: Job,
  exit: Exit | undefined,
  termination: JobOutcome["termination"] = terminationBy(exit),
): Promise<JobOutcome> {
  const now = store.host.clock.now();
  // File times are coarser than the clock, so an instant exit can seem to precede its start.
  const endedAt = isoTime(Math.min(now, Math.max(exit?.atMs ?? now, Date.parse(job.startedAt))));
  if (exit && !exit.ran) return { reason: "not_started", endedAt, error: NEVER_RAN, wasInterrupted: true };

  const exitCode = exit?.code;
  const verdict = await readVerdict(store, job);
  const own = { ...(verdict?.finish(exitCode) ?? outcomeOfExit("The command", exitCode)), endedAt, exitCode };
  const overruled = { ...own, apiError: undefined };
  const { jobId, timeoutMs = 0, maxOutputBytes = 0 } = job.start;
  const tooMuch = `Its output reached its max_output of ${maxOutputBytes / 1e6} MB`;
  if (job.stop && (!exit || exit.signalled)) {
    const { reason } = job.stop;
    if (reason === "max_output") return { ...overruled, reason: "error", termination, error: tooMuch };
    const error = reason === "timeout" ? `It ran past its timeout of ${timeoutMs / 1000}s` : undefined;
    return { ...overruled, reason, termination, error };
  }
  if (exit && !verdict && store.folderOf(jobId).isOutputCut)
    return { ...own, reason: "error", error: isOutputAtLimit(store, job) ? tooMuch : CUT };
  // Neither file is synced, so a power cut can keep the exit status but lose the end of the output.
  const hasNoResult = verdict && own.reason === "error" && !own.usage && !own.apiError;
  if (exit && hasNoResult && job.start.process?.boot !== store.host.processes.self.boot)
    return { ...own, reason: "lost", error: RESULT_LOST };
  return exit ? own : { ...overruled, reason: "lost", error: LOST };
}

/** An agent's last message, read from the end of its output. Undefined for a program whose output is plain text. */
export async function lastMessageOf(store: FleetStore, job: Job): Promise<string | undefined> {
  const size = store.host.disk.stat(store.folderOf(job.start.jobId).stdout)?.size ?? 0;
  // Read all of an imported job's output, since an early message is preferred to a late tool result.
  for (let bytes = job.start.imported ? size : FIRST_LOOK_BACK_BYTES; ; bytes *= 8) {
    // Starting in the middle of a line is safe, since the rest of that line is never a JSON object.
    const message = (await readVerdict(store, job, Math.max(0, size - bytes)))?.finalOutput;
    if (message !== "" || bytes >= size) return message;
  }
}

/** Reads the result from the program's JSON output, starting at an offset. */
async function readVerdict(store: FleetStore, { start }: Job, offset = 0): Promise<Verdict | undefined> {
  const { disk, clock } = store.host;
  const verdict = protocolOf(start)?.verdict(start.session, disk);
  const file = verdict && disk.open(store.folderOf(start.jobId).stdout, "read");
  if (!file) return verdict;
  try {
    for (const { lines } of readWholeLines(file, offset)) {
      for (const line of lines) verdict.read(parseObject(line) ?? {});
      await pause(clock);
    }
    return verdict;
  } finally {
    file.close();
  }
}
