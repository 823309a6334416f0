import type { JobStarted } from "../events/job.js";
import type { FleetStore } from "../state/fleet-store.js";
import type { JobPlan } from "./plan.js";
import { withWorkItems } from "./work-items.js";

export const LARGEST_PROMPT_BYTES = 1024 * 1024;

/** The prompt as it was recorded, with any variables unfilled. */
export function promptOf(store: FleetStore, { prompt, promptInFolderOf }: JobStarted): string | undefined {
  return promptInFolderOf ? store.host.disk.readFile(store.folderOf(promptInFolderOf).prompt)?.toString() : prompt;
}

/** Describes the fault if the prompt is too long, either as sent to the program or as stored in the ledger. */
export function promptFault({ prompt = "", facts }: JobPlan): string | undefined {
  const bytes = Math.max(
    Buffer.byteLength(withWorkItems(prompt, facts.workItems) ?? ""),
    Buffer.byteLength(facts.prompt ?? ""),
  );
  return bytes > LARGEST_PROMPT_BYTES
    ? `the prompt has ${bytes} bytes, and the limit is ${LARGEST_PROMPT_BYTES}`
    : undefined;
}
