import type { Mask } from "../../adapters/mask.js";
import type { HookPayload } from "../../adapters/notify/payload.js";
import type { StepResult } from "../../commands/steps.js";
import { valueAt } from "../../config/data.js";
import type { HookSettings } from "../../config/hook-schema.js";
import { tokenVariableOf } from "../../config/hook-schema.js";
import { HOOK_EVENTS } from "../../events/hook-events.js";
import type { HookOutline, JobEnded } from "../../events/job.js";
import type { JobPlan } from "../plan.js";
import { payloadOf } from "./payload.js";
import type { PlannedStep, StepFile, StepSettings } from "./step-file.js";
import type { StepContext } from "./step-kind.js";

// What the shell hooks and the notifications of an agent's `hooks` have in common.

type List = "after_run" | "on_error";

export type HookStepSettings<Hook extends HookSettings = HookSettings> = StepSettings & { hook: Hook; list: List };

const DEFAULT_EVENTS: Record<List, HookOutline["on"]> = {
  after_run: [...HOOK_EVENTS],
  on_error: ["failed", "timeout"],
};

export function planHooks({ agent: { config } }: JobPlan): PlannedStep<HookStepSettings>[] {
  return (["after_run", "on_error"] as const).flatMap((list) =>
    (config.hooks?.[list] ?? []).map((hook, index) => {
      const id = `${list}[${index}]`;
      const on = (hook.on_events ?? DEFAULT_EVENTS[list]).filter(
        (event) => list === "after_run" || event !== "completed",
      );
      return {
        outline: { id, title: `${hook.name ?? id} (${hook.type})`, on, isShell: hook.type === "shell" || undefined },
        settings: { hook, list, tokenVariable: tokenVariableOf(hook) },
      };
    }),
  );
}

/** For each hook, the earlier ones in its list that have `continue_on_error: false`. */
export function dependenciesIn(file: StepFile): Record<string, string[]> {
  const specs = Object.entries(file.specs as Record<string, Partial<HookStepSettings>>);
  const dependencies = specs.map(([id, { list }], index) => {
    const strict = specs
      .slice(0, index)
      .filter(([, other]) => other.list === list && other.hook?.continue_on_error === false);
    return [id, strict.map(([otherId]) => otherId)];
  });
  return Object.fromEntries(dependencies);
}

/** The hook's payload, or the result to record if its `when` keeps it from running. */
export async function payloadIfWanted(
  { store, job, settings: { hook }, file }: StepContext<HookStepSettings>,
  mask?: Mask,
): Promise<HookPayload | StepResult> {
  const { payload, metadataFault } = await payloadOf(store, job, job.end as JobEnded, file, mask);
  if (!hook.when || valueAt(payload, hook.when.trim().split("."))) return payload;
  return metadataFault && hook.when.startsWith("metadata")
    ? { status: "failed", detail: metadataFault }
    : { status: "skipped", detail: "its `when` does not hold" };
}
