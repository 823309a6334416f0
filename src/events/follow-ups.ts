import * as z from "zod/mini";
import { aboutJob, heldLease, processIdentity } from "./job.js";

const aboutHook = { ...aboutJob, hook: z.string(), title: z.string() };
const aboutItem = { ...aboutJob, itemId: z.string() };

export const hookEnded = z.strictObject({
  type: z.literal("hook.ended"),
  ...aboutHook,
  /** An `interrupted` hook did nothing, or only what is safe to repeat, and is started again. */
  status: z.enum(["succeeded", "failed", "skipped", "lost", "interrupted", "cancelled"]),
  /** The text is herdbook's own, and never the hook's output. */
  detail: z.optional(z.string()),
});

/** The events of a job's hooks, work items and retries. */
export const followUpEvents = [
  z.strictObject({
    type: z.literal("hook.started"),
    ...aboutHook,
    runId: z.string(),
    process: processIdentity,
    timeoutMs: z.number(),
    lease: z.optional(heldLease),
  }),
  hookEnded,

  z.strictObject({ type: z.literal("item.claimed"), ...aboutItem }),
  z.strictObject({ type: z.literal("item.released"), ...aboutItem, reason: z.enum(["never_started", "operator"]) }),
  /** An operator has dealt with the item of a lost job. */
  z.strictObject({ type: z.literal("item.closed"), ...aboutItem }),

  /** In the three retry events, `jobId` is the job that failed. */
  z.strictObject({
    type: z.literal("retry.planned"),
    ...aboutJob,
    dueAt: z.string(),
    attempt: z.int(),
    schedule: z.optional(z.string()),
  }),
  z.strictObject({ type: z.literal("retry.started"), ...aboutJob, nextJobId: z.string() }),
  z.strictObject({ type: z.literal("retry.dropped"), ...aboutJob, detail: z.string() }),
] as const;
