export const RUNTIMES = ["sdk", "cli", "codex", "command"] as const;

export type Runtime = (typeof RUNTIMES)[number];

export function isClaude(runtime: Runtime): boolean {
  return runtime === "sdk" || runtime === "cli";
}
