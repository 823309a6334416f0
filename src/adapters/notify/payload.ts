import type { HookEvent } from "../../events/hook-events.js";
import type { ExitReason } from "../../events/job.js";

/** The JSON that a hook receives. It has all of herdctl's keys, with the same meanings. */
export interface HookPayload {
  event: HookEvent;
  job: {
    id: string;
    agentId: string;
    scheduleName?: string;
    startedAt: string;
    completedAt: string;
    durationMs: number;
    costUsd?: number;
    worker?: string;
    workItems?: object[];
    /** When it will be tried again, if it will. */
    retryAt?: string;
  };
  result: { success: boolean; output: string; error?: string; reason: ExitReason };
  agent: { id: string; name: string };
  metadata?: object;
}
