import { setTimeout } from "node:timers/promises";

const LOOK_MS = 100;
const PATIENCE_MS = 60_000;

/** Whether the condition came to hold in time. */
export async function until(holds) {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await setTimeout(LOOK_MS))
    if (await holds()) return true;
  return false;
}
