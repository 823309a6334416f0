import * as z from "zod/mini";

// What `fleet --json` prints. The views are typed from these, and `fleet schema` is generated from them.

const text = z.string();
const orNull = z.nullable;

const lease = z.strictObject({
  lease_id: text,
  workspace: text,
  owner: text,
  party: text,
  kind: z.enum(["claim", "job", "handler", "run"]),
  live: z.boolean(),
  claimed_at: text,
  /** Null for a lease that lasts as long as its process. */
  expires_at: orNull(text),
  /** The process that holds it, or the agent that claimed it. */
  pid: orNull(z.int()),
  job_id: orNull(text),
  event_id: orNull(text),
  exclusive: z.boolean(),
});

const actor = z.strictObject({ kind: text, pid: z.int(), workspace: text, party: orNull(text), lane_id: orNull(text) });

const occupancy = z.strictObject({
  workspace: text,
  state: z.enum(["claimed", "active", "coordinated", "collision"]),
  parties: z.array(z.strictObject({ name: text, proven: z.boolean() })),
  actors: z.array(actor),
  claims: z.array(lease),
});

const collision = z.extend(occupancy, { proven: z.boolean() });

const workflow = z.strictObject({
  id: text,
  source: z.enum(["delegate", "fleet"]),
  workspace: text,
  status: orNull(text),
  updated_at: text,
});

const check = z.strictObject({
  name: text,
  status: z.enum(["pass", "warn", "fail"]),
  detail: text,
  fix: z.optional(text),
  leases: z.optional(z.array(lease)),
});

const status = z.strictObject({
  workspaces: z.array(occupancy),
  actors: z.array(actor),
  claims: z.array(lease),
  collisions: z.array(collision),
  unclaimed_writers: z.array(actor),
  stalled_workflows: z.array(workflow),
  historical_counts: z.array(z.strictObject({ workspace: text, status: orNull(text), count: z.int() })),
  /** With `--all`. */
  historical_records: z.optional(z.array(workflow)),
});

export const DATA = {
  repo: z.strictObject({
    workspace: text,
    for: orNull(text),
    occupied: z.boolean(),
    claims: z.array(lease),
    actors: z.array(actor),
  }),
  collisions: z.strictObject({ collisions: z.array(collision) }),
  claim: z.strictObject({ claim: lease, renewed: z.boolean(), displaced: z.array(lease) }),
  release: z.strictObject({ released: lease }),
  claims: z.strictObject({
    claims: z.array(lease),
    swept: z.optional(z.array(lease)),
    swept_count: z.optional(z.int()),
  }),
  status,
  watch: status,
  doctor: z.strictObject({ checks: z.array(check) }),
  run: z.strictObject({ claim: lease, exit_code: z.int() }),
  hook: z.strictObject({
    settings: z.array(z.strictObject({ program: text, path: text, changed: z.boolean(), hooks_disabled: z.boolean() })),
  }),
  schema: z.record(text, z.unknown()),
};

const failure = z.strictObject({
  code: text,
  message: text,
  /** What to do next. */
  hint: z.optional(text),
  /** The leases that are in the way. */
  claims: z.optional(z.array(lease)),
});

const source = z.strictObject({
  name: text,
  status: z.enum(["ok", "partial", "failed"]),
  required: z.boolean(),
  reason: z.optional(text),
});

export const envelopeOf = <Data extends z.ZodMiniType>(data: Data) =>
  z.strictObject({
    ok: z.boolean(),
    data: orNull(data),
    error: z.optional(failure),
    meta: z.strictObject({
      schema_version: z.int(),
      generated_at: text,
      complete: z.boolean(),
      sources: z.array(source),
      /** With `--fixture`: the answer is from a recording, made at this time. */
      fixture: z.optional(z.strictObject({ at: text })),
      /** With `--at`: the answer is as of this commit and time, and `unrecorded` says what it cannot show. */
      past: z.optional(z.strictObject({ seq: z.int(), at: text, unrecorded: text })),
    }),
  });

export type DataOf<Command extends keyof typeof DATA> = z.infer<(typeof DATA)[Command]>;
export type Envelope = z.infer<ReturnType<typeof envelopeOf<z.ZodMiniUnknown>>>;
export type Failure = z.infer<typeof failure>;
export type LeaseView = z.infer<typeof lease>;
export type ActorView = z.infer<typeof actor>;
export type OccupancyView = z.infer<typeof occupancy>;
export type WorkflowView = z.infer<typeof workflow>;
export type Check = z.infer<typeof check>;
