import * as z from "zod/mini";
import { DispatchError } from "../../errors/dispatch.js";

export const LONGEST_WAIT_MS = 3_600_000;

const bytesAtMost = (most: number) =>
  z.refine<string>((value) => Buffer.byteLength(value) <= most, `expected at most ${most} bytes`);
const word = (most: number) =>
  z.string("expected text").check(z.regex(/^\P{Cc}+$/u, "expected text with no control characters"), bytesAtMost(most));
const between = (least: number, most: number) => {
  const expected = `expected a whole number from ${least} to ${most}`;
  return z.int(expected).check(z.gte(least, expected), z.lte(most, expected));
};
const choice = <const Values extends readonly string[]>(values: Values) =>
  z.enum(values, `expected one of ${values.join(", ")}`);
/** Clients send null for what they leave out. */
const optional = <Schema extends z.ZodMiniType>(schema: Schema) =>
  z.pipe(
    z.nullish(schema),
    z.transform((value) => value ?? undefined),
  );

const task_id = word(200);
const lines = optional(between(1, 200));

const REQUESTS = {
  dispatch: z.object({
    confirmed: optional(z.boolean()),
    task_id,
    kind: z.string("expected text").check(z.regex(/^[a-z][a-z0-9_-]{0,31}$/, "expected an agent kind, such as codex")),
    cwd: word(4096),
    // Herdr pastes it into a terminal, where an escape could end the paste and type the rest as keys.
    prompt: z
      .string("expected text")
      .check(
        z.regex(/\S/, "expected text that is not empty"),
        z.regex(/^[\P{Cc}\t\r\n]*$/u, "expected no control characters"),
        bytesAtMost(200_000),
      ),
    layout: optional(choice(["workspace", "tab", "pane"])),
    label: optional(word(200)),
    workspace_id: optional(word(200)),
    target_pane_id: optional(word(200)),
    direction: optional(choice(["right", "down"])),
    ratio: optional(
      z.number("expected a number").check(z.gt(0, "expected more than 0"), z.lt(1, "expected less than 1")),
    ),
    agent_name: optional(
      z
        .string("expected text")
        .check(z.regex(/^[a-z][a-z0-9_-]{0,31}$/, "expected up to 32 small letters, digits, - and _")),
    ),
    agent_args: optional(z.array(word(512), "expected a list").check(z.maxLength(32, "expected at most 32"))),
    start_timeout_ms: optional(between(3001, 300_000)),
    parent_task_id: optional(task_id),
    discord_thread_id: optional(word(200)),
    discord_message_id: optional(word(200)),
  }),
  read: z.object({ task_id, lines }),
  wait: z.object({
    task_id,
    timeout_ms: optional(between(1, LONGEST_WAIT_MS)),
    until: optional(z.array(choice(["idle", "working", "blocked", "done", "unknown"]), "expected a list")),
  }),
  history: z.object({
    task_id: optional(task_id),
    discord_thread_id: optional(word(200)),
    limit: optional(between(1, 200)),
    before: optional(z.iso.datetime({ offset: true, error: "expected an RFC 3339 time" })),
  }),
};

export type RequestOf<Kind extends keyof typeof REQUESTS> = z.output<(typeof REQUESTS)[Kind]>;

export function readRequest<Kind extends keyof typeof REQUESTS>(kind: Kind, params: unknown): RequestOf<Kind> {
  const parsed = REQUESTS[kind].safeParse(params);
  if (parsed.success) return parsed.data as RequestOf<Kind>;
  throw new DispatchError(
    "invalid_request",
    parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "),
  );
}
