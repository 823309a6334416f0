import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { watcherProgram } from "../../adapters/processes/detached-watcher.js";
import type { Gate } from "../../adapters/processes/gate.js";
import { RUN_VARIABLE } from "../../adapters/processes/process-table.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import { about } from "../../commands/endings.js";
import { advanceHooks } from "../../commands/jobs.js";
import type { Exit } from "../../commands/runs.js";
import { isDiskFull } from "../../errors/disk.js";
import { WorkspaceOccupiedError } from "../../errors/occupancy.js";
import { RunStartError } from "../../errors/runs.js";
import type { FleetEventOf } from "../../events/fleet.js";
import { movesLabels } from "../../events/hook-events.js";
import type { HookOutline, JobStarted } from "../../events/job.js";
import type { HookRun, Job } from "../../projections/job.js";
import { hookEventOf, nextHook, runningHook } from "../../projections/job.js";
import { watchedJob } from "../../projections/running-jobs.js";
import { countdown } from "../../runs/countdown.js";
import { Run } from "../../runs/run.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { bestEffort } from "../../store/cache-file.js";
import { refuseIfOccupied, takeLease } from "../leases.js";
import type { HookFile } from "./settings.js";
import { readHookFile } from "./settings.js";
import type { HookResult, HookTask } from "./task.js";
import { taskOf } from "./task.js";

type Started = NonNullable<HookRun["start"]>;

const POLL_MS = 100;
const WORKSPACE_POLL_MS = 1000;
const GRACE_MS = 2000;
const MOST_LABEL_ATTEMPTS = 3;

/** Takes one job's hooks through, each as a job is: gated, recorded before it runs, and outliving this process. */
export class HookRunner {
  readonly #timesLeft = new Map<string, () => number>();

  constructor(
    private readonly store: FleetStore,
    private readonly wake: () => void,
  ) {}

  /** Does the next thing, and gives the time until there may be another. */
  async step(job: Job): Promise<number> {
    const started = runningHook(job)?.start;
    if (started) return this.#follow(job, started);
    const next = nextHook(job);
    return next ? this.#begin(job, next) : Number.POSITIVE_INFINITY;
  }

  async #begin(job: Job, outline: HookOutline): Promise<number> {
    const { store } = this;
    const { jobId, cwd } = job.start;
    const file = readHookFile(store, store.folderOf(jobId));
    const task = await taskOf(store, job, outline.id, file);
    if ("status" in task) return this.#end(job, outline, task);
    const terms = outline.isShell && job.start.lease ? file?.shell?.terms : undefined;
    const runId = `hook-${randomUUID().slice(-12)}`;
    let gate: Gate | undefined;
    let lease: JobStarted["lease"];
    try {
      if (terms) await refuseIfOccupied(store, cwd, terms);
      gate = await this.#spawn(job, runId, task, file);
      const process = store.host.processes.identify(gate.pid);
      if (!process) return await this.#end(job, outline, { status: "failed", detail: "its wrapper died at once" });
      lease = terms && (await takeLease(store, cwd, terms, jobId, process)).lease;
      const { timeoutMs } = task;
      if (
        await this.#record(job, { type: "hook.started", ...aboutHook(job, outline), runId, process, timeoutMs, lease })
      ) {
        gate.exited.then(this.wake);
        gate.open();
        [gate, lease] = [undefined, undefined];
      }
      return 0;
    } catch (error) {
      if (error instanceof WorkspaceOccupiedError) return await this.#waitFor(job, outline, error);
      // It is tried again once there is room, in a new folder, unless a start that is in the ledger needs this one.
      if (isDiskFull(error) && !runningHook(watchedJob(store.ledger.read(), jobId) ?? job))
        store.host.disk.remove(store.hookFolderOf(jobId, runId).path);
      if (gate || isDiskFull(error)) throw error;
      return await this.#end(job, outline, { status: "failed", detail: RunStartError.from(error).message });
    } finally {
      gate?.close();
      await store.claims.giveUp(lease);
    }
  }

  #spawn(job: Job, runId: string, { script, input }: HookTask, file: HookFile | undefined): Promise<Gate> {
    const { disk, spawnGated } = this.store.host;
    const folder = this.store.hookFolderOf(job.start.jobId, runId);
    disk.makeDirectory(folder.path);
    const files = { folder, stdin: JSON.stringify(input), relayOutput: script !== undefined };
    if (script === undefined) {
      const env = { ...process.env, ...file?.network, [RUN_VARIABLE]: runId, NODE_OPTIONS: undefined };
      return spawnGated({ argv: [...watcherProgram(), "errand"], cwd: "/", env, files });
    }
    // The command has had its variables filled in, and anyone on the machine can read a command line.
    // The shell has the file open by the time it removes it, so it is gone even if no watcher sees the hook end.
    disk.writeFile(folder.input("script"), `command -p rm -f -- "$0"; ${script}`);
    // Where the workspace is gone, no other folder may stand in for it but an empty one.
    const cwd = bestEffort(() => disk.stat(job.start.cwd))?.isDirectory ? job.start.cwd : spareFolder(runId);
    disk.makeDirectory(cwd);
    const env = { ...file?.shell?.env, PWD: cwd, HERDBOOK_EVENT: job.end && hookEventOf(job.end) };
    return spawnGated({ argv: ["/bin/sh", folder.input("script")], cwd, env, files });
  }

  async #waitFor(job: Job, outline: HookOutline, { owner }: WorkspaceOccupiedError): Promise<number> {
    const detail = `it waits for the claim of "${owner}"`;
    if (job.hooks?.at(-1)?.end?.detail !== detail) await this.#end(job, outline, { status: "interrupted", detail });
    return WORKSPACE_POLL_MS;
  }

  async #follow(job: Job, started: Started): Promise<number> {
    const { store } = this;
    const { runId, at, timeoutMs } = started;
    const outline = job.start.hooks?.find(({ id }) => id === started.hook) as HookOutline;
    const folder = store.hookFolderOf(job.start.jobId, runId);
    // A shell hook has its job's id in its environment, and is found by that.
    const run = new Run(store.host, outline.isShell ? job.start.jobId : runId, started.process, folder);
    const timeLeft = this.#timesLeft.get(runId) ?? countdown(store.host.clock, at, timeoutMs);
    this.#timesLeft.set(runId, timeLeft);

    const seen = run.inspect();
    let result: HookResult;
    if (seen.state === "exited") result = this.#resultOf(seen.exit, outline, folder);
    else if (seen.state === "draining" || (seen.state !== "vanished" && timeLeft() > 0)) return POLL_MS;
    else if (seen.state !== "running") result = lossOf(job, outline);
    else {
      await run.terminate(() => GRACE_MS);
      result = { status: "failed", detail: `it ran past its timeout of ${timeoutMs / 1000}s` };
    }
    folder.removeInputs();
    store.host.disk.remove(spareFolder(runId));
    await store.claims.giveUp(started.lease);
    return this.#end(job, outline, result);
  }

  #resultOf(exit: Exit, { isShell }: HookOutline, folder: RunFolder): HookResult {
    if (!exit.ran) return { status: "interrupted", detail: "the process that was starting it stopped first" };
    if (exit.code === 0) return { status: "succeeded" };
    // An errand prints herdbook's own words. What a shell prints may hold secrets.
    const words = isShell ? undefined : this.store.host.disk.readFile(folder.stdout)?.toString();
    return {
      status: "failed",
      detail: words || `it exited with status ${exit.code}, and its output is in ${folder.path}`,
    };
  }

  async #end(job: Job, outline: HookOutline, result: HookResult): Promise<0> {
    await this.#record(job, { type: "hook.ended", ...aboutHook(job, outline), ...result });
    return 0;
  }

  async #record(job: Job, event: FleetEventOf<"hook.started" | "hook.ended">): Promise<boolean> {
    return (await this.store.ledger.commit((state) => advanceHooks(state, job, event))) !== undefined;
  }
}

function aboutHook({ start }: Job, { id, title }: HookOutline) {
  return { ...about(start), hook: id, title };
}

function spareFolder(runId: string): string {
  return join(tmpdir(), `herdbook-${runId}`);
}

/** Labels can be moved twice. A message or a command may have had its effect. */
function lossOf({ hooks = [] }: Job, { id }: HookOutline): HookResult {
  const mayRepeat = movesLabels(id) && hooks.filter((run) => run.id === id).length < MOST_LABEL_ATTEMPTS;
  return { status: mayRepeat ? "interrupted" : "lost", detail: "its processes are gone and left no exit status" };
}
