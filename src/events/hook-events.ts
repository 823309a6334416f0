export const HOOK_EVENTS = ["completed", "failed", "timeout", "cancelled"] as const;

export type HookEvent = (typeof HOOK_EVENTS)[number];

/** The ids of the built-in hooks that move a work item's labels. */
export const CLAIM_LABELS = "labels:claim";
export const FINAL_LABELS = "labels:end";

export const movesLabels = (hookId: string) => hookId === CLAIM_LABELS || hookId === FINAL_LABELS;
