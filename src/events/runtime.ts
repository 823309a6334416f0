export const RUNTIMES = ["sdk", "cli", "command"] as const;

export type Runtime = (typeof RUNTIMES)[number];
