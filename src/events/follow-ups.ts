import * as z from "zod/mini";
import { aboutJob, heldLease, processIdentity } from "./job.js";

const aboutHook = { ...aboutJob, hook: z.string(), title: z.string() };
const aboutItem = { ...aboutJob, itemId: z.string() };

export const hookEnded = z.strictObject({
  type: z.literal("hook.ended"),
  ...aboutHook,
  /** One that was `interrupted` did nothing, or nothing that may not be done twice, and is started again. */
  status: z.enum(["succeeded", "failed", "skipped", "lost", "interrupted", "cancelled"]),
  /** In herdbook's own words. */
  detail: z.optional(z.string()),
});

/** What goes with a job, and what follows from its end. */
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

  /** In these three, the job is the one that failed. */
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
