import * as z from "zod/mini";
import { RUNTIMES } from "./runtime.js";

const common = {
  name: z.string(),
  enabled: z.boolean(),
  catchUp: z.enum(["once", "skip"]),
  /** Its jobs take items from a work source: its own, or its agent's. */
  hasWorkSource: z.optional(z.literal(true)),
};

const scheduleOutline = z.discriminatedUnion("type", [
  z.strictObject({ ...common, type: z.literal("interval"), interval: z.string(), intervalMs: z.number() }),
  z.strictObject({
    ...common,
    type: z.literal("cron"),
    cron: z.string(),
    timezone: z.string(),
    isHostZone: z.optional(z.literal(true)),
  }),
  z.strictObject({ ...common, type: z.enum(["webhook", "chat"]) }),
]);

export const dailyBudget = z.strictObject({ perDayUsd: z.number(), timezone: z.string() });

const backoff = z.strictObject({ after: z.int(), delayMs: z.number(), maxDelayMs: z.number() });

/** What the ledger keeps of an agent's config: enough to schedule it and show it, and nothing secret. */
export const agentOutline = z.strictObject({
  runtime: z.enum(RUNTIMES),
  maxConcurrent: z.int(),
  description: z.optional(z.string()),
  model: z.optional(z.string()),
  workingDirectory: z.optional(z.string()),
  /** The labels of the workers that run it. */
  runsOn: z.optional(z.array(z.string())),
  /** The chat platforms that it is configured for. */
  chat: z.optional(z.array(z.string())),
  /** `false` exempts the agent from the fleet's budget too. */
  budget: z.optional(z.union([dailyBudget, z.literal(false)])),
  perJobUsd: z.optional(z.number()),
  /** Absent for the default. */
  backoff: z.optional(z.union([backoff, z.literal(false)])),
  schedules: z.array(scheduleOutline),
});

export type AgentOutline = z.infer<typeof agentOutline>;
export type ScheduleOutline = z.infer<typeof scheduleOutline>;
export type CronOutline = Extract<ScheduleOutline, { type: "cron" }>;
export type TimedOutline = Extract<ScheduleOutline, { type: "interval" | "cron" }>;
export type DailyBudget = z.infer<typeof dailyBudget>;
export type Backoff = z.infer<typeof backoff>;
