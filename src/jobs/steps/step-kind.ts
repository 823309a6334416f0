import type { RunRequest } from "../../adapters/processes/gate.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import type { StepResult } from "../../commands/steps.js";
import type { HookOutline } from "../../events/job.js";
import type { Job } from "../../projections/job.js";
import type { FleetStore } from "../../state/fleet-store.js";
import type { JobPlan } from "../plan.js";
import type { PlannedStep, StepFile, StepSettings } from "./step-file.js";
export interface StepContext<Settings extends StepSettings> {
  store: FleetStore;
  job: Job;
  step: HookOutline;
  settings: Settings;
  file: StepFile;
}

/** What a step runs. The runner spawns it, records it, times it and stops it. */
export interface StepCommand {
  timeoutMs: number;
  /** Writes what the program needs into its folder, which is new for each attempt. */
  setUp(folder: RunFolder, runId: string): RunRequest;
}

/** One kind of step. When it runs, and what a crash or a cancel does to it, is decided by `nextStep`. */
export interface StepKind<Settings extends StepSettings = StepSettings> {
  /** The steps that a job is to have. Kinds that share a list in the config leave this to the first of them. */
  plan?(plan: JobPlan): PlannedStep[];
  /** Whether a recorded step is of this kind. */
  owns(step: HookOutline): boolean;
  /** The command, or why there is nothing to run. */
  prepare(context: StepContext<Settings>): Promise<StepCommand | StepResult>;
  /** True if the program prints only herdbook's own failure message. Other output may hold secrets. */
  printsReason?: boolean;
  cleanUp?(store: FleetStore, runId: string): void;
}
