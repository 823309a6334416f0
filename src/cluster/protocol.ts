import stringify from "fast-json-stable-stringify";
import * as z from "zod/mini";
import type { Host } from "../adapters/host.js";
import { parseObject } from "../adapters/json-lines.js";
import type { RunFolder } from "../adapters/processes/run-folder.js";
import { withoutCoordination } from "../config/sides.js";
import type { LoadedAgent } from "../config/types.js";
import { workerProfile } from "../events/cluster.js";
import { hookEnded } from "../events/follow-ups.js";
import { jobEnded, jobStarted } from "../events/job.js";
import { workerPayloadPath } from "../jobs/steps/payload.js";
import type { FleetStore } from "../state/fleet-store.js";
import { BEGINNING } from "../store/chain.js";
import { checksum } from "../store/commit-line.js";

// What a coordinator and its workers say to each other. Any message may be lost, repeated or late. See docs/cluster.md.

/** Raised when one side could no longer understand the other. */
export const PROTOCOL = 2;
/** A worker checks in this often. */
export const SYNC_MS = 1000;

const claim = { jobId: z.string(), worker: z.string(), claimId: z.string() };
/** `session` is new for each process. */
const caller = { protocol: z.literal(PROTOCOL), session: z.string() };
/** A count for each of `spoolFiles`. */
const sizes = z.array(z.int());

export const offerSchema = z.object({
  ...z.pick(jobStarted, {
    agent: true,
    schedule: true,
    forkedFrom: true,
    prompt: true,
    promptHasVariables: true,
    workItems: true,
    timeoutMs: true,
    budget: true,
    remote: true,
  }).shape,
  /** It names a folder. */
  jobId: z.string().check(z.regex(/^job-[\w-]+$/)),
  digest: z.string(),
});

export const questionSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("sync"),
    ...caller,
    profile: workerProfile,
    isLeaving: z.boolean(),
    fleet: z.optional(z.string()),
  }),
  z.object({ type: z.literal("claim"), ...caller, ...claim, digest: z.string(), directory: z.string() }),
]);

export const answerSchema = z.object({
  /** The worker must not go on. */
  refusal: z.optional(z.string()),
  isGranted: z.optional(z.boolean()),
  /** The identity of its ledger. A worker serves the first fleet that it joins, and no other. */
  fleet: z.optional(z.string()),
  /** New for each connection of each coordinator. What was on its way to an earlier one may be lost. */
  term: z.optional(z.string()),
  /** The names of the variables in which the fleet's hooks and work sources have their tokens. */
  tokenVariables: z.optional(z.array(z.string())),
  /** Every claim of the worker's whose result is not on record, with how much of its output has arrived. */
  claims: z.optional(z.array(z.object({ ...claim, sizes, graceMs: z.optional(z.number()) }))),
});

export const reportSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("declined"), jobId: z.string(), worker: z.string(), detail: z.optional(z.string()) }),
  z.object({ type: z.literal("returned"), ...claim }),
  z.object({ type: z.literal("output"), ...claim, file: z.int(), offset: z.int() }),
  z.object({
    type: z.literal("ended"),
    ...claim,
    sizes,
    outcome: z.omit(jobEnded, {
      type: true,
      jobId: true,
      agent: true,
      cwd: true,
      status: true,
      endedAt: true,
      worker: true,
    }),
    ranMs: z.number(),
    hooks: z.array(z.pick(hookEnded, { hook: true, status: true, detail: true })),
  }),
]);

export type Offer = z.infer<typeof offerSchema>;
export type Question = z.infer<typeof questionSchema>;
export type Answer = z.infer<typeof answerSchema>;
export type OpenClaim = NonNullable<Answer["claims"]>[number];
export type Report = z.infer<typeof reportSchema>;

export type Ending = Extract<Report, { type: "ended" | "returned" }>;

/** A line of JSON, and then any bytes that go with it. */
export function encode(message: Offer | Question | Answer | Report, body?: Buffer): Buffer {
  const line = Buffer.from(`${JSON.stringify(message)}\n`);
  return body ? Buffer.concat([line, body]) : line;
}

export function decode<Message>(schema: z.ZodMiniType<Message>, bytes: Buffer): { message?: Message; body: Buffer } {
  const end = bytes.indexOf("\n") + 1;
  return { message: schema.safeParse(parseObject(bytes.toString("utf8", 0, end))).data, body: bytes.subarray(end) };
}

/** A digest of the settings that a worker uses, before variables are expanded, so that it is the same on each machine. */
export function digestOf({ written }: LoadedAgent): string {
  return checksum(stringify(withoutCoordination(written)));
}

/** Identifies a ledger by its first commit. A copy shares that commit, so it uses its own id instead. */
export function identityOf({ ledger }: FleetStore): string {
  const { copyId } = ledger.read();
  const [first] = ledger.commitsAfter(BEGINNING);
  return copyId ?? first?.commit.id ?? "";
}

/** The files of a job that go from its worker to the coordinator. */
export function spoolFiles(folder: RunFolder): string[] {
  return [folder.stdout, folder.stderr, workerPayloadPath(folder)];
}

export function spoolSizes({ disk }: Host, folder: RunFolder): number[] {
  return spoolFiles(folder).map((path) => disk.stat(path)?.size ?? 0);
}
