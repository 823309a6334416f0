export const HOOK_EVENTS = ["completed", "failed", "timeout", "cancelled"] as const;

export type HookEvent = (typeof HOOK_EVENTS)[number];
