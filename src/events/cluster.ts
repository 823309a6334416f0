import * as z from "zod/mini";
import { aboutJob, jobEnded } from "./job.js";

/** What a worker says of itself. `home` tells its state directory from any other that has had its name. */
export const workerProfile = z.strictObject({
  worker: z.string(),
  home: z.string(),
  host: z.string(),
  version: z.string(),
  labels: z.array(z.string()),
  slots: z.int(),
  isDraining: z.boolean(),
});

const aboutClaim = { ...aboutJob, worker: z.string(), claimId: z.string() };

export const clusterEvents = [
  /** The coordinator has had no connection for a while. With no fault, it has one again. */
  z.strictObject({ type: z.literal("cluster.link_changed"), fault: z.optional(z.string()) }),
  /** Also when it is heard from again, or has changed. */
  z.extend(workerProfile, { type: z.literal("worker.joined") }),
  z.strictObject({
    type: z.literal("worker.left"),
    worker: z.string(),
    reason: z.enum(["stopped", "unreachable", "forgotten"]),
  }),
  /** Why no worker has taken it, where that is not merely that all are busy. */
  z.strictObject({ type: z.literal("job.waiting"), ...aboutJob, detail: z.optional(z.string()) }),
  /** The worker's leave to start it. `digest` is of the agent's definition, and `directory` is on the worker. */
  z.strictObject({ type: z.literal("job.assigned"), ...aboutClaim, digest: z.string(), directory: z.string() }),
  /** The worker has not started it under this claim, and never will. */
  z.strictObject({ type: z.literal("job.returned"), ...aboutClaim }),
  /** How a job really ended, where that became known only after it was declared lost. */
  z.extend(jobEnded, { type: z.literal("job.reported"), worker: z.string() }),
] as const;

export type WorkerProfile = z.infer<typeof workerProfile>;
