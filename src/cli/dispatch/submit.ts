import { adoptOnFirstUse } from "../../dispatch/settings/adoption.js";
import { submit as submitEvent } from "../../dispatch/submit.js";
import { awaitCompletion } from "../../dispatch/waiting.js";
import { DispatchError } from "../../errors/dispatch.js";
import { printRecord } from "./events.js";
import { interruption, open, tell } from "./open.js";
import { eventIdOf, type Selectors, taskNameOf } from "./selectors.js";

/** However the wait ends, the event is printed. */
export async function submit(options: Selectors & { wait?: boolean; timeout: number }): Promise<void> {
  const name = taskNameOf(options);
  const dispatch = await open(options, "event submit");
  const eventId = await eventIdOf(dispatch, options);
  await submitEvent(dispatch, eventId, name);
  try {
    if (options.wait) {
      await adoptOnFirstUse(dispatch);
      await awaitCompletion(dispatch, eventId, {
        timeoutMs: options.timeout * 1000,
        signal: interruption().signal,
        tell,
      });
    }
    printRecord(dispatch, eventId);
  } catch (error) {
    if (error instanceof DispatchError) printRecord(dispatch, eventId);
    throw error;
  }
}
