import type { TaskName } from "../commands/freeze.js";
import { BUILTIN } from "../commands/registry.js";
import { submitTask } from "../commands/submission.js";
import { InvalidArgumentError } from "../errors/base.js";
import { dispatchKey } from "../projections/keys.js";
import type { Dispatch } from "./dispatch.js";
import { keepEnvironment } from "./handlers/environment.js";
import { adoptForNewEvent } from "./settings/adoption.js";
import { checkLocations } from "./settings/locations.js";

const LONGEST_ID_BYTES = 512;

/** Freezes a new event. For an id that is known, it only checks that the same task is meant. */
export async function submit(dispatch: Dispatch, eventId: string, name: TaskName): Promise<void> {
  if (!/^\P{Cc}+$/u.test(eventId) || Buffer.byteLength(eventId) > LONGEST_ID_BYTES) {
    throw new InvalidArgumentError(`An event id has 1 to ${LONGEST_ID_BYTES} bytes, and no control characters.`);
  }
  const written = await dispatch.fileSettings();
  const { adoption } = written;
  const known = dispatch.ledger.read();
  const isOfAnotherHome = known.active && known.active.registry.paths.workspace !== dispatch.source.home;
  // Looked up first, since a retry may have lost its inputs.
  if (isOfAnotherHome || !dispatch.find(known, eventId)) {
    checkLocations(written, dispatch.env, name.project);
    await adoptForNewEvent(dispatch);
  }
  await dispatch.commit((state, now) => {
    const stored = dispatch.find(state, eventId)?.payload;
    const wasLost = !stored && dispatch.historyOf(dispatchKey.submission(eventId)).length > 0;
    const events = submitTask(state, { eventId, name, adoption, env: dispatch.env, stored, wasLost }, now);
    for (const { payload } of events)
      if ((payload.project_agent ?? adoption.registry.computer).kind === BUILTIN) keepEnvironment(dispatch, eventId);
    return events;
  });
}
