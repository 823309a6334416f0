import { DEFAULT_MAX_OUTPUT_BYTES } from "../adapters/processes/run-folder.js";
import { parseDuration } from "../config/duration.js";
import type { Environment } from "../config/home.js";
import { writtenText } from "../config/resolve-agent.js";
import { requireSchedule } from "../config/schedule-names.js";
import { parseSize } from "../config/size.js";
import type { LoadedAgent, Schedule } from "../config/types.js";
import { InvalidArgumentError } from "../errors/base.js";
import type { FleetStore } from "../state/fleet-store.js";
import { here } from "./places/here.js";
import { onWorker } from "./places/on-worker.js";
import type { Place } from "./places/place.js";
import type { JobOptions, JobPlan, PromptFacts } from "./plan.js";
import { recordedItems } from "./work-items.js";
/** Decides a job's inputs, from its agent, its schedule and the caller's options. */
export function planJob(store: FleetStore, options: JobOptions, env: Environment): JobPlan {
  const { request, agent, trigger } = options;
  const { config } = agent;
  for (const key of ["schedule", "prompt", "workingDirectory"] as const) {
    const value = options[key];
    if (value !== undefined && (typeof value !== "string" || (key === "workingDirectory" && !value.trim()))) {
      throw new InvalidArgumentError(`${key} must be text, but is ${JSON.stringify(value)}.`);
    }
  }
  if (options.schedule !== undefined) requireSchedule(config.qualifiedName, agent.outline, options.schedule);
  const schedule = options.schedule === undefined ? undefined : config.schedules[options.schedule];
  const timeout = schedule?.timeout ?? config.timeout;
  const prompt = options.prompt ?? schedule?.prompt ?? config.default_prompt;
  const facts = {
    trigger,
    schedule: options.schedule,
    ...promptFacts(options, schedule, prompt),
    workItems: options.workItems && recordedItems(options.workItems),
    timeoutMs: timeout === undefined ? undefined : parseDuration(timeout),
    maxOutputBytes: parseSize(config.max_output ?? "") ?? DEFAULT_MAX_OUTPUT_BYTES,
  };
  const resume = options.resume === undefined ? schedule?.resume_session : options.resume;
  return placeFor(agent).complete(store, { request, agent, facts, prompt, env }, { ...options, resume });
}

export function placeFor({ config }: LoadedAgent): Place {
  return config.runs_on ? onWorker : here;
}

/** No variable's value may enter the ledger. */
function promptFacts(options: JobOptions, schedule: Schedule | undefined, filled: string | undefined): PromptFacts {
  if (options.prompt !== undefined) {
    const { prompt, promptHasVariables, promptInFolderOf } = options.recordedAs ?? { prompt: options.prompt };
    return { prompt, promptHasVariables, promptInFolderOf };
  }
  const key = schedule?.prompt === undefined ? ["default_prompt"] : ["schedules", options.schedule ?? "", "prompt"];
  const prompt = writtenText(options.agent.written, key);
  return { prompt, promptHasVariables: prompt !== filled || undefined };
}
