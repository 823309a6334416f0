import type { Fleet } from "../jobs/fleet.js";
import { removeLeftovers } from "../jobs/leftovers.js";
import { BackgroundTask } from "./background-task.js";

const PAUSE_MS = 5000;

/** A duty that removes containers which outlived their jobs. An engine can hang, so it is asked in the background. */
export function leftoverSweeper(fleet: Fleet): () => void {
  const task = new BackgroundTask(fleet);
  return () => task.startIfDue(PAUSE_MS, () => removeLeftovers(fleet.store));
}
