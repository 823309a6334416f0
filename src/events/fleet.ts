import * as z from "zod/mini";
import { clusterEvents } from "./cluster.js";
import { followUpEvents } from "./follow-ups.js";
import { jobAdopted, jobEnded, jobStarted, jobStopRequested, processIdentity } from "./job.js";
import { agentOutline, dailyBudget } from "./outline.js";
import { ledgerRepaired } from "./repair.js";

const aboutSchedule = { agent: z.string(), schedule: z.string() };
const aboutDelivery = { ...aboutSchedule, deliveryId: z.string() };
const aboutSession = { agent: z.string(), sessionId: z.string() };
/** `from` and `to` are state directories. `folder` is the config's folder, if that was moved or copied too. */
const relocation = {
  from: z.string(),
  to: z.string(),
  folder: z.optional(z.strictObject({ from: z.string(), to: z.string() })),
};
const configChange = z.strictObject({
  type: z.enum(["added", "removed", "modified"]),
  category: z.enum(["agent", "schedule", "defaults"]),
  name: z.string(),
  details: z.optional(z.string()),
});
const skipReason = z.enum([
  "already_running",
  "max_concurrent",
  "disabled",
  "workspace_occupied",
  "retry_pending",
  "budget_reached",
  "work_source_empty",
  "work_source_failed",
  "disk_full",
]);

export const fleetEvent = z.discriminatedUnion("type", [
  ledgerRepaired,
  z.strictObject({
    type: z.literal("fleet.configured"),
    name: z.optional(z.string()),
    configPath: z.string(),
    budget: z.optional(dailyBudget),
  }),
  z.strictObject({ type: z.literal("fleet.moved"), ...relocation }),
  z.strictObject({ type: z.literal("fleet.copied"), ...relocation, fleetId: z.string() }),
  z.strictObject({ type: z.literal("fleet.reload_requested"), reloadId: z.string() }),
  z.strictObject({
    type: z.literal("fleet.reloaded"),
    reloadId: z.string(),
    changes: z.array(configChange),
    bySupervisor: z.boolean(),
  }),
  /** Only the locations of the faults are recorded, since an error message can quote the config's text. */
  z.strictObject({ type: z.literal("fleet.reload_refused"), reloadId: z.string(), places: z.array(z.string()) }),
  z.strictObject({
    type: z.literal("agent.configured"),
    agent: z.string(),
    outline: agentOutline,
    /** The schedules whose `enabled` differs only because this outline, or the last, is from a second config. */
    keepsSwitches: z.optional(z.array(z.string())),
  }),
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
  z.strictObject({
    type: z.literal("schedule.skipped"),
    ...aboutSchedule,
    dueAt: z.string(),
    reason: skipReason,
    /** The lease that the occurrence waits for, and the directory where its job would run. */
    blocker: z.optional(z.strictObject({ leaseId: z.string(), owner: z.string(), path: z.optional(z.string()) })),
    /** The jobs that it waits for. */
    running: z.optional(z.array(z.string())),
    /** Details about a budget or a work source. The text is herdbook's own. */
    detail: z.optional(z.string()),
  }),
  z.strictObject({ type: z.literal("schedule.backed_off"), ...aboutSchedule, failures: z.int(), until: z.string() }),
  /** A job that was asked for by hand, and that a budget or a work source kept from starting. */
  z.strictObject({ type: z.literal("trigger.refused"), agent: z.string(), reason: skipReason, detail: z.string() }),
  z.strictObject({ type: z.literal("webhooks.opened"), url: z.string() }),
  /** With no fault, a reload has turned them off. */
  z.strictObject({ type: z.literal("webhooks.closed"), fault: z.optional(z.string()) }),
  z.strictObject({
    type: z.literal("webhook.received"),
    ...aboutDelivery,
    /** The sender's name for the event, such as `push`. */
    event: z.optional(z.string()),
    body: z.string(),
  }),
  z.strictObject({ type: z.literal("webhook.dropped"), ...aboutDelivery, detail: z.string() }),
  z.strictObject({ type: z.literal("output.pruned"), jobIds: z.array(z.string()), bytes: z.number() }),
  z.strictObject({ type: z.literal("schedule.dropped"), ...aboutSchedule, through: z.string(), missed: z.int() }),
  z.strictObject({
    type: z.literal("schedule.imported"),
    ...aboutSchedule,
    disabled: z.boolean(),
    lastRunAt: z.optional(z.string()),
    lastError: z.optional(z.string()),
  }),

  /** With no name, it clears the name. */
  z.strictObject({ type: z.literal("session.named"), ...aboutSession, name: z.optional(z.string()) }),
  z.strictObject({ type: z.literal("session.deleted"), ...aboutSession }),
  /** A live chat, or a person at a terminal. A job's session is in its own events. */
  z.strictObject({ type: z.literal("session.opened"), ...aboutSession, process: processIdentity }),
  z.strictObject({ type: z.literal("session.closed"), ...aboutSession }),

  /** `source` is a state directory of herdctl's, relative to this one, and `digest` is of its state file. */
  z.strictObject({ type: z.literal("import.started"), source: z.string(), digest: z.string() }),
  z.strictObject({ type: z.literal("import.completed"), source: z.string(), jobs: z.int(), unreadable: z.int() }),

  jobStarted,
  jobAdopted,
  jobStopRequested,
  jobEnded,
  ...followUpEvents,
  ...clusterEvents,
]);

export type FleetEvent = z.infer<typeof fleetEvent>;
export type FleetEventOf<Type extends FleetEvent["type"]> = Extract<FleetEvent, { type: Type }>;
export type SkipReason = z.infer<typeof skipReason>;
export type ConfigChange = z.infer<typeof configChange>;
