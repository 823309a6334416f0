import * as z from "zod/mini";
import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { InvalidArgumentError } from "../errors/base.js";
import { cancelJob } from "../jobs/cancel.js";
import type { Started } from "../jobs/plan.js";
import { switchInOutline } from "../operations/schedule-switch.js";
import { forkJob, triggerJob } from "../triggers/manual.js";
import type { Site } from "./site.js";
import { requireFleet } from "./site.js";

const text = z.string();
const optionalText = z.optional(text);

const action =
  <Shape extends Record<string, z.ZodMiniType>, Result>(
    shape: Shape,
    act: (site: Site, given: z.output<z.ZodMiniObject<Shape>>) => Promise<Result>,
  ) =>
  (site: Site, body: unknown): Promise<Result> => {
    const { data, error } = z.strictObject(shape).safeParse(body);
    if (error) throw new InvalidArgumentError(`Expected a JSON object of ${Object.keys(shape).join(", ")}.`);
    return act(site, data as z.output<z.ZodMiniObject<Shape>>);
  };

const jobIdOf = ({ job }: Started) => ({ jobId: job.start.jobId });

export const ACTIONS = {
  trigger: action(
    { agent: text, schedule: optionalText, prompt: optionalText },
    ({ withFleet }, { agent, ...request }) => withFleet((fleet) => triggerJob(fleet, agent, request).then(jobIdOf)),
  ),

  fork: action({ jobId: text, prompt: optionalText }, ({ withFleet }, { jobId, prompt }) =>
    withFleet((fleet) => forkJob(fleet, jobId, { prompt }).then(jobIdOf)),
  ),

  cancel: action({ jobId: text }, ({ present, withWatcher }, { jobId }) => {
    const store = requireFleet(present);
    return withWatcher(store, (watcher) => cancelJob(store, watcher, { jobId, graceMs: DEFAULT_GRACE_MS }));
  }),

  schedule: action(
    { agent: text, schedule: text, enabled: z.boolean() },
    async ({ present }, { agent, schedule, enabled }) => {
      const store = requireFleet(present);
      return switchInOutline(store, await present.outline(store), agent, schedule, enabled);
    },
  ),
};

export type Actions = { [Name in keyof typeof ACTIONS]: Awaited<ReturnType<(typeof ACTIONS)[Name]>> };
