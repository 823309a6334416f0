import * as z from "zod/mini";
import { jobAdopted, jobEnded, jobStarted, jobStopRequested, processIdentity } from "./job.js";
import { agentOutline } from "./outline.js";

const aboutSchedule = { agent: z.string(), schedule: z.string() };
const skipReason = z.enum(["already_running", "max_concurrent", "disabled"]);

export const fleetEvent = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("fleet.configured"), name: z.optional(z.string()), configPath: z.string() }),
  z.strictObject({ type: z.literal("agent.configured"), agent: z.string(), outline: agentOutline }),
  z.strictObject({ type: z.literal("agent.removed"), agent: z.string() }),

  z.strictObject({ type: z.literal("supervisor.started"), process: processIdentity, checkIntervalMs: z.number() }),
  z.strictObject({ type: z.literal("supervisor.stop_requested"), process: processIdentity, timeoutMs: z.number() }),
  z.strictObject({
    type: z.literal("supervisor.stopped"),
    process: processIdentity,
    reason: z.enum(["stopped", "died", "forced"]),
  }),

  z.strictObject({ type: z.literal("schedule.enabled"), ...aboutSchedule }),
  z.strictObject({ type: z.literal("schedule.disabled"), ...aboutSchedule }),
  z.strictObject({
    type: z.literal("schedule.armed"),
    ...aboutSchedule,
    /** The next occurrence is the first after this instant. */
    from: z.string(),
    reason: z.enum(["new", "clock_stepped_back"]),
  }),
  z.strictObject({
    type: z.literal("schedule.fired"),
    ...aboutSchedule,
    dueAt: z.string(),
    /** Earlier occurrences that got no run of their own. */
    missed: z.int(),
    jobId: z.string(),
  }),
  z.strictObject({ type: z.literal("schedule.skipped"), ...aboutSchedule, dueAt: z.string(), reason: skipReason }),
  z.strictObject({ type: z.literal("schedule.dropped"), ...aboutSchedule, through: z.string(), missed: z.int() }),

  jobStarted,
  jobAdopted,
  jobStopRequested,
  jobEnded,
]);

export type FleetEvent = z.infer<typeof fleetEvent>;
export type FleetEventOf<Type extends FleetEvent["type"]> = Extract<FleetEvent, { type: Type }>;
export type SkipReason = z.infer<typeof skipReason>;
