import { parseExactObject } from "../../adapters/exact-json.js";
import type { Reconciliation } from "../../commands/reconcile.js";
import { readTextFile } from "../../config/text-file.js";
import { reconcileEvent, resendReadiness } from "../../dispatch/reconcile.js";
import { InvalidArgumentError } from "../../errors/base.js";
import type { JsonObject } from "../../events/dispatch.js";
import { printJson } from "../shared/terminal.js";
import { printRecord } from "./events.js";
import { type DispatchOptions, open } from "./open.js";
import { eventIdOf, type Selectors } from "./selectors.js";

const LONGEST_REASON_BYTES = 2048;
const LARGEST_RESULT_BYTES = 1024 * 1024;

export async function reconcile(options: Selectors & Reconciliation & { resultFile?: string }): Promise<void> {
  const { decision, resultFile } = options;
  if ((decision === "completed") !== (resultFile !== undefined))
    throw new InvalidArgumentError("--decision completed needs --result-file, and no other decision takes one.");
  const command = {
    decision,
    reason: reasonOf(options),
    result: resultFile === undefined ? undefined : resultIn(resultFile),
  };
  const dispatch = await open(options, "event reconcile");
  const eventId = await eventIdOf(dispatch, options);
  await reconcileEvent(dispatch, eventId, command);
  printRecord(dispatch, eventId);
}

export async function readiness(options: DispatchOptions & { reason: string }): Promise<void> {
  const reason = reasonOf(options);
  await resendReadiness(await open(options, "event reconcile-readiness"), reason);
  printJson({ state: "queued", reconciliation: { decision: "resend", reason } });
}

function reasonOf({ reason }: { reason: string }): string {
  if (reason.trim() && Buffer.byteLength(reason) <= LONGEST_REASON_BYTES) return reason;
  throw new InvalidArgumentError(`--reason must say why, in up to ${LONGEST_REASON_BYTES} bytes.`);
}

function resultIn(path: string): JsonObject {
  const content = readTextFile(path, LARGEST_RESULT_BYTES);
  const result = "text" in content ? parseExactObject(content.text) : undefined;
  if (result) return result as JsonObject;
  throw new InvalidArgumentError(`${path} ${"fault" in content ? content.fault : "does not hold a JSON object"}.`);
}
