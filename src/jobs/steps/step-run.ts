import { randomUUID } from "node:crypto";
import type { RunRequest } from "../../adapters/processes/gate.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import { about } from "../../commands/endings.js";
import { advanceHooks } from "../../commands/jobs.js";
import type { RunView } from "../../commands/runs.js";
import type { StepResult } from "../../commands/steps.js";
import { isDiskFull } from "../../errors/disk.js";
import { WorkspaceOccupiedError } from "../../errors/occupancy.js";
import { RunStartError } from "../../errors/runs.js";
import type { FleetEventOf } from "../../events/fleet.js";
import type { HookOutline, JobStarted } from "../../events/job.js";
import type { HookRun, Job } from "../../projections/job.js";
import { countdown } from "../../runs/countdown.js";
import { Run } from "../../runs/run.js";
import { type StartedRun, startRun } from "../../runs/runner.js";
import { hasDeferred } from "../../state/deferred.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { bestEffort } from "../../store/cache-file.js";
import type { LeaseTerms } from "../leases.js";
import { refuseIfOccupied, takeLease } from "../leases.js";
import { kindOf } from "./kinds.js";
import { readStepFile } from "./step-file.js";
import type { StepCommand } from "./step-kind.js";

type StepStart = NonNullable<HookRun["start"]>;

/**
 * Starts a listed step as the agent is started: gated, recorded before it runs, and outliving this process.
 * A step that turns out to have nothing to run is recorded as ended.
 */
export async function startStep(
  store: FleetStore,
  job: Job,
  step: HookOutline,
): Promise<StartedRun | "workspace_occupied" | undefined> {
  const end = async (result: StepResult) => void (await recordStepEnd(store, job, step, result));
  const file = readStepFile(store, store.folderOf(job.start.jobId));
  const settings = file?.specs[step.id];
  if (!file || !settings) return end({ status: "failed", detail: "its settings are gone from the job's folder" });
  const command = await kindOf(step).prepare({ store, job, step, settings, file });
  if ("status" in command) return end(command);
  try {
    return await run(store, job, step, command, step.isShell && !job.start.remote ? file.shell?.terms : undefined);
  } catch (error) {
    if (error instanceof RunStartError) {
      if (isDiskFull(error.cause)) throw error.cause;
      return end({ status: "failed", detail: error.message });
    }
    if (!(error instanceof WorkspaceOccupiedError)) throw error;
    const detail = `it waits for the claim of "${error.owner}"`;
    if (job.hooks?.at(-1)?.end?.detail !== detail) await end({ status: "interrupted", detail });
    return "workspace_occupied";
  }
}

async function run(
  store: FleetStore,
  job: Job,
  step: HookOutline,
  command: StepCommand,
  terms: LeaseTerms | undefined,
) {
  const { disk } = store.host;
  const { jobId, cwd } = job.start;
  if (terms) await refuseIfOccupied(store, cwd, terms);
  const runId = `hook-${randomUUID().slice(-12)}`;
  const folder = store.hookFolderOf(jobId, runId);
  let lease: JobStarted["lease"];
  const abandon = () => {
    bestEffort(() => disk.remove(folder.path));
    return store.claims.giveUp(lease);
  };
  let request: RunRequest;
  try {
    disk.makeDirectory(folder.path);
    request = command.setUp(folder, runId);
  } catch (error) {
    await abandon();
    throw RunStartError.from(error);
  }
  return startRun(store.host, request, {
    async record(process) {
      lease = terms && (await takeLease(store, cwd, terms, jobId, process)).lease;
      const { timeoutMs } = command;
      return record(store, job, { type: "hook.started", ...aboutStep(job, step), runId, process, timeoutMs, lease });
    },
    abandon,
  });
}

/** A listed step that has started, as the job's watcher follows it. */
export class StepRun {
  readonly #folder: RunFolder;
  readonly #run: Run;
  readonly #timeLeftMs: () => number;
  #wasTerminated = false;

  constructor(
    private readonly store: FleetStore,
    { start: { jobId, hooks } }: Job,
    readonly start: StepStart,
  ) {
    const { runId, process, at, timeoutMs } = start;
    this.#folder = store.hookFolderOf(jobId, runId);
    // A shell hook has its job's id in its environment, and is found by that.
    const isShell = hooks?.find(({ id }) => id === start.hook)?.isShell;
    this.#run = new Run(store.host, isShell ? jobId : runId, process, this.#folder);
    this.#timeLeftMs = countdown(store.host.clock, at, timeoutMs);
  }

  view(): RunView {
    return { ...this.#run.view(this.#timeLeftMs()), wasTerminated: this.#wasTerminated };
  }

  async terminate(graceMs: () => number): Promise<void> {
    await this.#run.terminate(graceMs);
    this.#wasTerminated = true;
  }

  async finish(job: Job, step: HookOutline, { status, detail }: StepResult): Promise<void> {
    const { store, start } = this;
    const result = { status, detail: detail ?? (status === "failed" ? this.#explainFailure(step) : undefined) };
    this.#folder.removeInputs();
    kindOf(step).cleanUp?.(store, start.runId);
    await store.claims.giveUp(start.lease);
    await recordStepEnd(store, job, step, result);
  }

  #explainFailure(step: HookOutline): string {
    const folder = this.#folder;
    const reason = kindOf(step).printsReason && this.store.host.disk.readFile(folder.stdout)?.toString();
    const exit = folder.readExit();
    return reason || `it exited with status ${exit?.ran && exit.code}, and its output is in ${folder.path}`;
  }
}

export function recordStepEnd(store: FleetStore, job: Job, step: HookOutline, result: StepResult): Promise<boolean> {
  return record(store, job, { type: "hook.ended", ...aboutStep(job, step), ...result });
}

async function record(
  store: FleetStore,
  job: Job,
  event: FleetEventOf<"hook.started" | "hook.ended">,
): Promise<boolean> {
  // A cancel may have been deferred while the start was being prepared.
  const mustWait = () => event.type === "hook.started" && hasDeferred(store);
  return (await store.ledger.commit((state) => (mustWait() ? [] : advanceHooks(state, job, event)))) !== undefined;
}

function aboutStep({ start }: Job, { id, title }: HookOutline) {
  return { ...about(start), hook: id, title };
}
