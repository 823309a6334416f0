import type { HookOutline } from "../../events/job.js";
import type { FleetStore } from "../../state/fleet-store.js";
import type { JobPlan } from "../plan.js";
import { labels } from "./labels.js";
import { notification } from "./notification.js";
import type { JobSetup } from "./setup.js";
import { shellHook } from "./shell-hook.js";
import { writeStepFile } from "./step-file.js";
import type { StepKind } from "./step-kind.js";

/** In the order in which their steps run. Labels can wait an hour for GitHub, so they come after notifications. */
const KINDS: StepKind[] = [shellHook, notification, labels];

/** Writes the steps' settings to the job's folder, and returns their outlines for the ledger. */
export function planSteps(store: FleetStore, plan: JobPlan, setup: JobSetup): HookOutline[] | undefined {
  const steps = KINDS.flatMap((kind) => kind.plan?.(plan) ?? []);
  if (steps.length === 0) return undefined;
  writeStepFile(store, plan, setup, steps);
  return steps.map(({ outline }) => outline);
}

export function kindOf(step: HookOutline): StepKind {
  const kind = KINDS.find((candidate) => candidate.owns(step));
  if (!kind) throw new RangeError(`The step ${step.id} is of no known kind`);
  return kind;
}
