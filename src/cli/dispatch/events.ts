import { readinessOf, recordOf, submittedIds } from "../../dispatch/record.js";
import { DispatchStore } from "../../dispatch/store.js";
import { DispatchError } from "../../errors/dispatch.js";
import { jsonLine, jsonText, printJson, writeEach } from "../shared/terminal.js";
import { type DispatchOptions, open } from "./open.js";
import { eventIdOf, type Selectors } from "./selectors.js";

export function printRecord(dispatch: DispatchStore, eventId: string): void {
  printJson(recordOf(dispatch, dispatch.ledger.read(), eventId) ?? dispatch.require(eventId));
}

export async function status(options: Selectors & { at?: string }): Promise<void> {
  const dispatch = await open(options, "event status");
  const eventId = await eventIdOf(dispatch, options);
  if (options.at === undefined) return printRecord(dispatch, eventId);
  dispatch.require(eventId);
  const { enterPast } = await import("../shared/past.js");
  const past = enterPast(
    "dispatch",
    options.at,
    true,
    (host) => new DispatchStore(host, dispatch.stateDir, dispatch.caller),
  );
  if (!past.find(past.ledger.read(), eventId))
    throw new DispatchError("event_not_found", `Event ${eventId} had not been submitted by then.`);
  printRecord(past, eventId);
}

/** Prints one JSON object, streamed an event at a time. */
export async function list(options: DispatchOptions & { limit?: number; unfinished?: boolean }): Promise<void> {
  const dispatch = await open(options, "event list");
  const state = dispatch.ledger.read();
  function* parts(): Generator<string> {
    const ready = readinessOf(state, dispatch.host.clock.now());
    yield jsonLine({ ready, legacy_names: {}, events: {} }).slice(0, -"}}\n".length);
    let count = 0;
    for (const eventId of options.unfinished ? [...state.unfinished.keys()].reverse() : submittedIds(dispatch)) {
      yield `${count++ > 0 ? "," : ""}${jsonText(eventId)}:${jsonText(recordOf(dispatch, state, eventId))}`;
      if (count === options.limit) break;
    }
    yield "}}\n";
  }
  await writeEach(parts());
}
