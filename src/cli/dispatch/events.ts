import type { Dispatch } from "../../dispatch/dispatch.js";
import { readinessOf, recordOf } from "../../dispatch/record.js";
import { dispatchKey } from "../../projections/keys.js";
import { jsonLine, write } from "../terminal.js";
import { answer, type DispatchOptions, open } from "./open.js";
import { eventIdOf, type Selectors } from "./selectors.js";

const BATCH_CHARACTERS = 64 * 1024;

export async function printRecord(dispatch: Dispatch, eventId: string): Promise<void> {
  await answer(recordOf(dispatch, dispatch.ledger.read(), eventId) ?? dispatch.require(eventId));
}

export async function status(options: Selectors): Promise<void> {
  const dispatch = await open(options, "event status");
  await printRecord(dispatch, await eventIdOf(dispatch, options));
}

/** One JSON object, written as it is made. */
export async function list(options: DispatchOptions & { limit?: number; unfinished?: boolean }): Promise<void> {
  const dispatch = await open(options, "event list");
  const state = dispatch.ledger.read();
  const json = (value: unknown) => jsonLine(value).trimEnd();
  let [text, count] = [
    `{"ready":${json(readinessOf(state, dispatch.host.clock.now()))},"legacy_names":{},"events":{`,
    0,
  ];
  for (const eventId of options.unfinished ? [...state.deliveries.keys()].reverse() : submitted(dispatch)) {
    text += `${count++ > 0 ? "," : ""}${json(eventId)}:${json(recordOf(dispatch, state, eventId))}`;
    if (count === options.limit) break;
    if (text.length < BATCH_CHARACTERS) continue;
    if (!(await write(text))) return;
    text = "";
  }
  await write(`${text}}}\n`);
}

function* submitted({ ledger }: Dispatch): Generator<string> {
  for (const { event } of ledger.find(dispatchKey.submissions)) if ("payload" in event) yield event.eventId;
}
