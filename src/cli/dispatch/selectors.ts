import { PROBE, refuseIfForAnother, type TaskName } from "../../commands/freeze.js";
import type { Dispatch } from "../../dispatch/dispatch.js";
import { daguEventId, eventIdOfNonce } from "../../dispatch/ids.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { conflict } from "../../errors/dispatch.js";
import { type DispatchOptions, tell } from "./open.js";

export interface Selectors extends DispatchOptions {
  eventId?: string;
  nonce?: string;
  dagu?: boolean;
  project?: string;
  task?: string;
  diagnostic?: string;
}

export function taskNameOf({ project, task, diagnostic }: Selectors): TaskName {
  if (diagnostic) return PROBE;
  if (project !== undefined && task !== undefined && project !== PROBE.project) return { project, task };
  throw new InvalidArgumentError("Name a registered task with --project and --task, or the probe with --diagnostic.");
}

export async function eventIdOf(dispatch: Dispatch, selectors: Selectors): Promise<string> {
  if (selectors.dagu && selectors.eventId !== undefined) tell("--event-id is not used, since --dagu gives the id.");
  const named = selectors.dagu ? await daguEventId(dispatch, taskNameOf(selectors)) : selectors.eventId;
  const byNonce = selectors.nonce === undefined ? undefined : eventIdOfNonce(dispatch, selectors.nonce);
  const eventId = named ?? byNonce;
  if (eventId === undefined)
    throw new InvalidArgumentError("Name the event with --event-id or, in a Dagu step, with --dagu.");
  if ((byNonce ?? eventId) !== eventId) throw conflict(`That nonce is not one of event ${eventId}.`);
  const meant = selectors.diagnostic ? PROBE : selectors;
  const namesTask = (meant.project ?? meant.task) !== undefined;
  const stored = namesTask && dispatch.find(dispatch.ledger.read(), eventId)?.payload;
  if (stored) refuseIfForAnother(eventId, stored, meant);
  return eventId;
}
