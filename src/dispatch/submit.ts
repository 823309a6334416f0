import { freeze, isStillRegistered, type TaskName } from "../commands/freeze.js";
import { InvalidArgumentError } from "../errors/base.js";
import { conflict, DispatchError } from "../errors/dispatch.js";
import type { Dispatch } from "./dispatch.js";
import { checkLocations } from "./locations.js";
import { adoptForNewEvent } from "./settings.js";

const LONGEST_ID_BYTES = 512;

/** Freezes a new event. For an id that is known, it only checks that the same task is meant. */
export async function submit(dispatch: Dispatch, eventId: string, name: TaskName): Promise<void> {
  if (!/^\P{Cc}+$/u.test(eventId) || Buffer.byteLength(eventId) > LONGEST_ID_BYTES) {
    throw new InvalidArgumentError(`An event id has 1 to ${LONGEST_ID_BYTES} bytes, and no control characters.`);
  }
  const written = await dispatch.written();
  const { adoption } = written;
  // Looked up first, since a retry may have lost its inputs.
  if (!dispatch.find(dispatch.ledger.read(), eventId)) {
    checkLocations(written, dispatch.env, name.project);
    await adoptForNewEvent(dispatch);
  }
  await dispatch.commit((state, now) => {
    const stored = dispatch.find(state, eventId)?.payload;
    if (!stored) {
      if (state.active?.digest !== adoption.digest)
        throw new DispatchError("role_binding_conflict", "The settings changed just now. Submit again.");
      return [{ type: "task.submitted", eventId, payload: freeze(adoption, name, dispatch.env, now) }];
    }
    // Of one that the original left only a claim for, nothing else is known.
    if (!stored.project) return [];
    if (stored.project !== name.project || stored.task !== name.task)
      throw conflict(`Event ${eventId} is for ${stored.project}/${stored.task}.`);
    if (isStillRegistered(adoption.registry, stored)) return [];
    throw conflict(
      `${stored.project}/${stored.task} has changed since event ${eventId} was frozen. \`event status\` still shows the event.`,
    );
  });
}
