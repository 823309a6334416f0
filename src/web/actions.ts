import * as z from "zod/mini";
import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { InvalidArgumentError } from "../errors/base.js";
import { cancelJob } from "../jobs/cancel.js";
import type { Started } from "../jobs/plan.js";
import { switchSchedule } from "../operations/schedules.js";
import { forkJob, triggerJob } from "../triggers/manual.js";
import type { Backend } from "./backend.js";

const text = z.string();
const optionalText = z.optional(text);

const action =
  <Shape extends Record<string, z.ZodMiniType>, Result>(
    shape: Shape,
    act: (backend: Backend, given: z.output<z.ZodMiniObject<Shape>>) => Promise<Result>,
  ) =>
  (backend: Backend, body: unknown): Promise<Result> => {
    const { data, error } = z.strictObject(shape).safeParse(body);
    if (error) throw new InvalidArgumentError(`Expected a JSON object of ${Object.keys(shape).join(", ")}.`);
    return act(backend, data as z.output<z.ZodMiniObject<Shape>>);
  };

const jobIdOf = ({ job }: Started) => ({ jobId: job.start.jobId });

export const ACTIONS = {
  trigger: action({ agent: text, schedule: optionalText, prompt: optionalText }, ({ write }, { agent, ...request }) =>
    write(async ({ loadFleet }) => triggerJob(await loadFleet(), agent, request).then(jobIdOf)),
  ),

  fork: action({ jobId: text, prompt: optionalText }, ({ write }, { jobId, prompt }) =>
    write(async ({ loadFleet }) => forkJob(await loadFleet(), jobId, { prompt }).then(jobIdOf)),
  ),

  cancel: action({ jobId: text }, ({ write }, { jobId }) =>
    write(({ store, watcher }) => cancelJob(store, watcher, { jobId, graceMs: DEFAULT_GRACE_MS })),
  ),

  schedule: action({ agent: text, schedule: text, enabled: z.boolean() }, ({ write }, input) =>
    write(async (context) => (await switchSchedule.call(context, input)).schedule),
  ),
};

export type Actions = { [Name in keyof typeof ACTIONS]: Awaited<ReturnType<(typeof ACTIONS)[Name]>> };
