import * as z from "zod/mini";
import { processIdentity } from "./job.js";
import { registry, role, taskDefinition } from "./registry.js";
import { ledgerRepaired } from "./repair.js";

const text = z.string();
const object = z.record(text, z.json());

/** The data that is frozen when an event is first submitted. */
const payload = z.strictObject({
  project: text,
  task: text,
  project_cwd: text,
  definition: taskDefinition,
  /** Absent for the probe, which the Computer role runs itself. */
  project_agent: z.optional(role),
  trigger_env: z.record(text, text),
  trigger_date: text,
  trigger_slot: text,
  trigger_timezone: text,
  trigger_computer_id: text,
  trigger_computer_home: text,
  trigger_config_digest: text,
  trigger_artifacts_dir: z.nullable(text),
});

/** One instance of a role's agent. An agent can be restarted in the same terminal, so the pid is included. */
const generation = z.strictObject({ terminal: text, pid: z.optional(z.int()) });
const stage = z.enum(["ready", "consume", "project-consume", "computer-complete"]);
const outcome = z.strictObject({ status: z.enum(["completed", "failed"]), result: z.optional(object) });

const aboutTask = { eventId: text };
/** A `ready` hop belongs to no event. */
const aboutHop = { eventId: z.optional(text), stage, nonceHash: text };
const aboutRole = { role: text };

const importedState = {
  wasClaimed: z.boolean(),
  /** The handler's result, which the Computer role may not have accepted. */
  outcome: z.optional(outcome),
  isFinished: z.boolean(),
};

const worker = z.strictObject({
  agent_name: text,
  agent_kind: text,
  cwd: text,
  label: text,
  layout: text,
  parent_task_id: z.optional(text),
  discord_thread_id: z.optional(text),
  discord_message_id: z.optional(text),
});

export const dispatchEvent = z.discriminatedUnion("type", [
  ledgerRepaired,
  z.strictObject({ type: z.literal("registry.adopted"), registry, digest: text, source: text }),
  /** The HERDBOOK_HOME in which handlers take their leases, whichever process starts them. */
  z.strictObject({ type: z.literal("home.adopted"), path: text }),
  z.strictObject({ type: z.literal("broker.started"), process: processIdentity }),
  /** `stamp` shows whether the original herdr-dispatch's store has been written to since the import. */
  z.strictObject({ type: z.literal("import.completed"), stamp: text, events: z.int() }),

  z.strictObject({ type: z.literal("task.submitted"), ...aboutTask, payload }),
  z.strictObject({ type: z.literal("task.imported"), ...aboutTask, payload, createdAt: text, ...importedState }),
  /** The original herdr-dispatch advanced the event after it was imported. */
  z.strictObject({ type: z.literal("task.reimported"), ...aboutTask, ...importedState }),
  z.strictObject({
    type: z.literal("task.held"),
    ...aboutTask,
    reason: z.enum(["workspace_occupied", "claims_unavailable", "definition_changed"]),
    detail: text,
    leaseId: z.optional(text),
    owner: z.optional(text),
  }),
  z.strictObject({
    type: z.literal("task.doubted"),
    ...aboutTask,
    reason: z.enum(["callback_died", "handler_lost", "ledger_repaired"]),
  }),
  z.strictObject({
    type: z.literal("task.reconciled"),
    ...aboutTask,
    decision: z.enum(["resend", "drop", "completed"]),
    reason: text,
    result: z.optional(object),
  }),
  z.strictObject({ type: z.literal("task.verified"), ...aboutTask, passed: z.boolean(), result: object }),

  z.strictObject({
    type: z.literal("hop.sent"),
    ...aboutHop,
    generation,
    deadline: text,
    /** For `ready`: a digest of the rules that the role is asked to read. */
    rules: z.optional(text),
  }),
  /** With `fault`, Herdr could not confirm that the prompt arrived. Only the role's answer proves that it did. */
  z.strictObject({ type: z.literal("hop.submitted"), ...aboutHop, fault: z.optional(text) }),
  /** Herdr refused it before typing anything, so it is queued again. */
  z.strictObject({ type: z.literal("hop.refused"), ...aboutHop, fault: text }),
  z.strictObject({ type: z.literal("hop.doubted"), ...aboutHop, reason: z.enum(["unanswered", "role_replaced"]) }),
  /** `process` is the callback, which alone may run the handler. A built-in role has none. */
  z.strictObject({ type: z.literal("hop.accepted"), ...aboutHop, process: z.optional(processIdentity) }),
  z.strictObject({ type: z.literal("readiness.reconciled"), reason: text }),

  z.strictObject({
    type: z.literal("handler.claimed"),
    ...aboutTask,
    runId: text,
    folder: text,
    process: processIdentity,
    lease: z.optional(z.strictObject({ id: text, ledger: text })),
  }),
  z.strictObject({ type: z.literal("handler.overran"), ...aboutTask }),
  /** With no claim before it, a check failed and nothing ran. */
  z.strictObject({ type: z.literal("handler.ended"), ...aboutTask, outcome }),

  z.strictObject({ type: z.literal("role.starting"), ...aboutRole, process: processIdentity }),
  z.strictObject({ type: z.literal("role.placed"), ...aboutRole, paneId: text, terminal: text }),
  /** `receipt` is a digest of the launch settings, the generation and the argv that was seen. */
  z.strictObject({ type: z.literal("role.started"), ...aboutRole, generation, receipt: z.optional(text) }),
  z.strictObject({ type: z.literal("role.start_failed"), ...aboutRole, code: text }),
  /** Its pane came back from a restart of Herdr with only a shell in it. */
  z.strictObject({ type: z.literal("role.vacated"), ...aboutRole, terminal: text }),

  z.strictObject({ type: z.literal("worker.requested"), taskId: text, worker }),
  z.strictObject({
    type: z.literal("worker.placed"),
    taskId: text,
    place: z.strictObject({ workspace_id: text, tab_id: text, pane_id: text, terminal_id: text }),
  }),
  z.strictObject({ type: z.literal("worker.observed"), taskId: text, state: text, error: z.optional(text) }),
]);

export type DispatchEvent = z.infer<typeof dispatchEvent>;
export type DispatchEventOf<Type extends DispatchEvent["type"]> = Extract<DispatchEvent, { type: Type }>;
export type HopEvent = DispatchEventOf<Extract<DispatchEvent["type"], `hop.${string}`>>;
export type Payload = z.infer<typeof payload>;
export type Generation = z.infer<typeof generation>;
export type Stage = z.infer<typeof stage>;
export type Outcome = z.infer<typeof outcome>;
export type JsonObject = z.infer<typeof object>;
