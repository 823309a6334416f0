import * as z from "zod/mini";
import { aboutJob, jobEnded } from "./job.js";

/** A worker's description of itself. `home` distinguishes state directories that have used the same worker name. */
export const workerProfile = z.strictObject({
  worker: z.string(),
  home: z.string(),
  host: z.string(),
  version: z.string(),
  labels: z.array(z.string()),
  slots: z.int(),
  isDraining: z.boolean(),
});

const aboutAssignment = { ...aboutJob, worker: z.string(), claimId: z.string() };

export const clusterEvents = [
  /** The coordinator has had no connection for a while. With no fault, it has one again. */
  z.strictObject({ type: z.literal("cluster.link_changed"), fault: z.optional(z.string()) }),
  /** Also recorded when an absent worker is heard from again, or its profile changes. */
  z.extend(workerProfile, { type: z.literal("worker.joined") }),
  z.strictObject({
    type: z.literal("worker.left"),
    worker: z.string(),
    reason: z.enum(["stopped", "unreachable", "forgotten"]),
  }),
  /** Why no worker has taken the job, unless the reason is only that all workers are busy. */
  z.strictObject({ type: z.literal("job.waiting"), ...aboutJob, detail: z.optional(z.string()) }),
  /** Permits the worker to start the job. `digest` is of the agent's definition, and `directory` is on the worker. */
  z.strictObject({ type: z.literal("job.assigned"), ...aboutAssignment, digest: z.string(), directory: z.string() }),
  /** The worker has not started the job under this assignment, and never will. */
  z.strictObject({ type: z.literal("job.returned"), ...aboutAssignment }),
  /** How a job really ended, where that became known only after it was declared lost. */
  z.extend(jobEnded, { type: z.literal("job.reported"), worker: z.string() }),
] as const;

export type WorkerProfile = z.infer<typeof workerProfile>;
