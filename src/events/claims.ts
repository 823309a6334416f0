import * as z from "zod/mini";
import { processIdentity } from "./job.js";
import { ledgerRepaired } from "./repair.js";

const workspace = z.strictObject({
  path: z.string(),
  /** The root of a git work tree, or else a plain directory. */
  isRepository: z.boolean(),
  /** The root of the linked worktree that it is, or is in. */
  worktree: z.optional(z.string()),
});

const work = {
  /** The job that holds the lease. This id links the job's events in every ledger. */
  jobId: z.optional(z.string()),
  agentName: z.optional(z.string()),
  /** The dispatch event whose handler holds it. */
  eventId: z.optional(z.string()),
};

/** Each event includes every field that it is indexed by. */
const aboutLease = { leaseId: z.string(), path: z.string(), owner: z.string(), ...work };

const leaseClaimed = z.strictObject({
  type: z.literal("lease.claimed"),
  leaseId: z.string(),
  workspace,
  owner: z.string(),
  /** Leases of one party never conflict. It is the owner, or the group that the owner runs in. */
  party: z.string(),
  /** An expiring lease has this, and may also have the agent process that asked for it. */
  expiresAt: z.optional(z.string()),
  agent: z.optional(processIdentity),
  /** A process-bound lease has this instead, and lasts as long as that process lives. */
  holder: z.optional(processIdentity),
  ...work,
  /** Marks a handler's processes. */
  runId: z.optional(z.string()),
  /** Also blocks other jobs of the same party. */
  exclusive: z.optional(z.literal(true)),
  /** The `fleet run` that holds it. Only the program's name is kept, since arguments can hold secrets. */
  run: z.optional(z.strictObject({ supervisor: processIdentity, program: z.string() })),
  displaced: z.optional(z.array(z.strictObject(aboutLease))),
});

export const claimsEvent = z.discriminatedUnion("type", [
  ledgerRepaired,
  leaseClaimed,
  z.strictObject({
    type: z.literal("lease.renewed"),
    ...aboutLease,
    expiresAt: z.string(),
    agent: z.optional(processIdentity),
  }),
  z.strictObject({
    type: z.literal("lease.released"),
    ...aboutLease,
    reason: z.enum(["released", "ended", "swept", "replaced", "stolen"]),
    exitCode: z.optional(z.int()),
  }),
]);

export type Workspace = z.infer<typeof workspace>;
export type ClaimsEvent = z.infer<typeof claimsEvent>;
export type LeaseClaimed = z.infer<typeof leaseClaimed>;
export type LeaseReleased = Extract<ClaimsEvent, { type: "lease.released" }>;
export type LeaseEvent = Exclude<ClaimsEvent, { type: "ledger.repaired" }>;
