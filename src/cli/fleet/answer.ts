import { CommanderError } from "commander";
import { FleetManagerError, systemCode, toError } from "../../errors/base.js";
import { CommitOutcomeUnknownError, LedgerError } from "../../errors/ledger.js";
import { isoTime } from "../../events/commit.js";
import type { Envelope, Failure } from "../../workspaces/contracts.js";
import { Sources } from "../../workspaces/sources.js";
import type { Context } from "../../workspaces/survey.js";
import { newContext } from "../shared/context.js";
import { colors, labels, note, oneLine, plain, print, printJson } from "../shared/terminal.js";
import { world } from "../shared/world.js";

export const SCHEMA_VERSION = 1;

/** A command's result. If `error` is set, the command failed, and the error's code decides the exit status. */
export interface Answer<Data> {
  data: Data | null;
  /** The human-readable form. */
  text?(): string | Promise<string>;
  error?: Failure;
}

export const EXIT_STATUS_OF: Record<string, number> = {
  usage_error: 2,
  workspace_occupied: 3,
  collision: 3,
  claim_conflict: 4,
  release_conflict: 4,
};

/** Runs a command and prints its answer or failure, as text or JSON. Returns the exit status. */
export async function respond<Data>(
  command: string,
  asJson: boolean | undefined,
  work: (context: Context) => Answer<Data> | Promise<Answer<Data>>,
): Promise<number> {
  const context = newContext(`fleet ${command}`);
  let answer: Answer<Data>;
  try {
    answer = await work(context);
  } catch (error) {
    if (error instanceof LedgerError || error instanceof CommitOutcomeUnknownError)
      context.sources.fail("claims", error);
    answer = { data: null, error: failureOf(error) };
  }
  const { error } = answer;
  if (asJson) {
    printJson(envelope(answer, context.sources));
  } else {
    const text = await answer.text?.();
    if (text) print(text);
    if (error) note(`${colors.stderr.red("error:")} ${plain(error.message)}${error.hint ? `\n${error.hint}` : ""}`);
    for (const line of sourceLines(context.sources, error?.message ?? text))
      note(`${colors.stderr.yellow("warning:")} ${line}`);
  }
  return error ? (EXIT_STATUS_OF[error.code] ?? 1) : 0;
}

export function envelope({ data, error }: Answer<unknown>, { all: sources }: Sources): Envelope {
  const isComplete = sources.every(({ status }) => status === "ok") && (data !== null || sources.length > 0);
  const meta = {
    schema_version: SCHEMA_VERSION,
    generated_at: isoTime(world.host.clock.now()),
    complete: isComplete,
    sources,
    ...labels,
  };
  return { ok: !error, data, error, meta };
}

/** A line for each source that failed or is partial, unless its reason is already in `printed`. */
export function sourceLines({ all }: Sources, printed = ""): string[] {
  const lacking = all.filter(({ status, reason = "" }) => status !== "ok" && !printed.includes(reason));
  return lacking.map(({ name, status, reason }) => oneLine(`source ${name} ${status}: ${reason}`));
}

/** Commander has already printed its own message. */
export function reportUsage(error: unknown, asJson: boolean): number {
  const failure = failureOf(error);
  if (asJson) printJson(envelope({ data: null, error: failure }, new Sources()));
  else if (!(error instanceof CommanderError)) note(plain(failure.message));
  return EXIT_STATUS_OF[failure.code] ?? 1;
}

export function failureOf(thrown: unknown): Failure {
  const error = toError(thrown);
  const { message } = error;
  if (error instanceof CommanderError)
    return {
      code: "usage_error",
      message: error.code === "commander.help" ? "Name a command." : message.replace(/^error: /, ""),
    };
  if (!(error instanceof FleetManagerError))
    return { code: "unexpected_error", message: systemCode(error) ? message : (error.stack ?? message) };
  if (error.code === "INVALID_ARGUMENT") return { code: "usage_error", message };
  const isSource = error instanceof LedgerError || error.code === "SOURCE_UNAVAILABLE";
  if (!isSource) return { code: error.code.toLowerCase(), message };
  const hint =
    'This is not a "safe". Restore the source and try again: `fleet doctor` checks each. From a sandbox, run fleet outside it.';
  return { code: "source_unavailable", message, hint };
}
