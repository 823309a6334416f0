import { durationBy } from "../../../audit/wording.js";
import type { JobMetadata } from "../../../jobs/metadata.js";
import { world } from "../../shared/world.js";

export { statusText } from "../../../audit/wording.js";

/** herdctl's command line names a job's fields in camel case, unlike its library. */
export function jobJson(job: JobMetadata): Record<string, unknown> {
  const camelCase = (key: string) => key.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(job).map(([key, value]) => [camelCase(key), value]));
}

export function durationText(job: JobMetadata): string {
  return durationBy(world.host.clock.now(), job);
}

export function triggerText(job: JobMetadata): string {
  return [job.trigger_type, job.schedule].filter(Boolean).join(" ");
}

export function costText({ usage }: JobMetadata): string | undefined {
  return typeof usage?.total_cost_usd === "number" ? `$${usage.total_cost_usd.toFixed(4)}` : undefined;
}
