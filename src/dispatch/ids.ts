import type { TaskName } from "../commands/freeze.js";
import { InvalidArgumentError } from "../errors/base.js";
import { DispatchError } from "../errors/dispatch.js";
import { dispatchKey } from "../projections/keys.js";
import { checksum } from "../store/commit-line.js";
import type { Dispatch } from "./dispatch.js";

/** Only the hash is stored, so that reading the ledger lets nobody answer a hop. */
export function hashOfNonce(nonce: string): string {
  if (/^[0-9a-f-]{36}$/.test(nonce)) return checksum(nonce);
  throw new InvalidArgumentError("A nonce has 36 characters, all of them 0-9, a-f or -.");
}

export function eventIdOfNonce({ ledger }: Dispatch, nonce: string): string {
  ledger.read();
  const [sent] = ledger.find(dispatchKey.nonce(hashOfNonce(nonce)));
  if (sent?.event.type === "hop.sent" && sent.event.eventId !== undefined) return sent.event.eventId;
  throw new DispatchError("event_not_found", "No event has that nonce.");
}

/** Dagu's retry keeps its run's id, and so gets the same event id. */
export async function daguEventId(dispatch: Dispatch, { project, task }: TaskName): Promise<string> {
  const { DAG_NAME: dag, DAG_RUN_ID: run } = dispatch.env;
  if (!dag || !run)
    throw new InvalidArgumentError(
      "--dagu works only in a Dagu step, which sets DAG_NAME and DAG_RUN_ID. Elsewhere, use --event-id.",
    );
  const prefix = `${(await dispatch.fileSettings()).adoption.registry.computerId}:${dag}:${run}`;
  // Early versions of the original herdr-dispatch left the project out of the id.
  const early = dispatch.find(dispatch.ledger.read(), `${prefix}:${task}`);
  return early && [project, ""].includes(early.payload.project) ? early.eventId : `${prefix}:${project}:${task}`;
}
