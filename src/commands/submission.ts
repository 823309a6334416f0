import { conflict, DispatchError } from "../errors/dispatch.js";
import type { DispatchEventOf, Payload } from "../events/dispatch.js";
import type { DispatchState } from "../projections/dispatch.js";
import { freeze, isStillRegistered, refuseIfForAnother, type TaskName } from "./freeze.js";
import type { Adoption } from "./registry.js";

interface SubmitTask {
  eventId: string;
  name: TaskName;
  /** The settings as the file has them now. */
  adoption: Adoption;
  env: Readonly<Record<string, string | undefined>>;
  /** What was frozen under this id before. */
  stored?: Payload;
  /** The ledger has events of this id, but not its submission. */
  wasLost: boolean;
}

/** No events for an id that is known, as long as the same task is meant. */
export function submitTask(
  { active }: DispatchState,
  { eventId, name, adoption, env, stored, wasLost }: SubmitTask,
  now: number,
): DispatchEventOf<"task.submitted">[] {
  if (stored) {
    refuseIfForAnother(eventId, stored, name);
    if (!stored.project || isStillRegistered(adoption.registry, stored)) return [];
    throw conflict(
      `${stored.project}/${stored.task} has changed since event ${eventId} was frozen. \`event status\` still shows the event.`,
    );
  }
  if (wasLost) {
    throw conflict(
      `The submission of ${eventId} was lost when the ledger was repaired, and its handler may have run. Inspect the project. To run it anyway, use another id.`,
    );
  }
  if (active?.digest !== adoption.digest)
    throw new DispatchError("role_binding_conflict", "The settings changed just now. Submit again.");
  return [{ type: "task.submitted", eventId, payload: freeze(adoption, name, env, now) }];
}

/** Records what the original herdr-dispatch has learned about an unfinished event since it was imported. */
export function reimportTask(
  { unfinished }: DispatchState,
  { eventId, wasClaimed, outcome, isFinished }: DispatchEventOf<"task.imported">,
): DispatchEventOf<"task.reimported">[] {
  const imported = unfinished.get(eventId);
  if (imported?.doubt !== "imported") return [];
  const hasChanged = isFinished || (wasClaimed && !imported.wasClaimed) || (outcome && !imported.outcome);
  return hasChanged ? [{ type: "task.reimported", eventId, wasClaimed, outcome, isFinished }] : [];
}
