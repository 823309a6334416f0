import { createReadStream } from "node:fs";
import { verify as verifyEvent } from "../../dispatch/handlers/verifier.js";
import { DispatchError } from "../../errors/dispatch.js";
import { plain, printJson, write } from "../shared/terminal.js";
import { interruption, open } from "./open.js";
import { eventIdOf, type Selectors } from "./selectors.js";

const STOPS: Record<string, string> = {
  timeout: "ran past the task's timeout",
  interrupted: "was interrupted",
  lost: "was killed, and left no exit status",
};

export async function verify(options: Selectors): Promise<void> {
  const dispatch = await open(options, "event verify");
  const eventId = await eventIdOf(dispatch, options);
  const outcome = await verifyEvent(dispatch, eventId, interruption().signal);
  if (!outcome) return printJson({ event_id: eventId, verification: "registered task has no extra verifier" });
  const { status, result } = outcome;
  if (typeof result.log === "string")
    for await (const text of createReadStream(result.log, "utf8")) await write(plain(text), "stderr");
  const passed = status === "completed";
  printJson({ event_id: eventId, verification: `project verifier ${passed ? "passed" : "failed"}`, result });
  if (passed) return;
  const how = result.reason
    ? `was not run, since ${result.reason}`
    : (STOPS[String(result.outcome)] ?? `exited with status ${result.exit_code}`);
  throw new DispatchError("verification_failed", `The verifier ${how}.`);
}
