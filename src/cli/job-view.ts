import type { JobMetadata } from "../fleet/jobs/metadata.js";
import { duration } from "./format.js";
import { world } from "./world.js";

/** herdctl's command line names a job's fields in camel case, unlike its library. */
export function jobJson(job: JobMetadata): Record<string, unknown> {
  const camelCase = (key: string) => key.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(job).map(([key, value]) => [camelCase(key), value]));
}

export function statusText({ status, exit_reason: reason, remote_state: remoteState }: JobMetadata): string {
  if (remoteState) return remoteState;
  return status === "failed" && reason !== "error" ? `${status} (${reason})` : status;
}

export function durationText({ duration_seconds: seconds, started_at: startedAt }: JobMetadata): string {
  return duration(seconds === null ? Math.max(0, world.host.clock.now() - Date.parse(startedAt)) : seconds * 1000);
}

export function costText({ usage }: JobMetadata): string | undefined {
  return typeof usage?.total_cost_usd === "number" ? `$${usage.total_cost_usd.toFixed(4)}` : undefined;
}
