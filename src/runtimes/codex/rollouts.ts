import { join, resolve } from "node:path";
import { asNumber, asObject, asText, recordsWith } from "../../adapters/json-lines.js";
import { codexHome } from "../../config/home.js";
import type { Tokens, Usage } from "../../events/job.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Disk } from "../../store/disk.js";
import { sumTokens } from "../usage.js";

// Codex calls a transcript a rollout, and keeps it at sessions/YYYY/MM/DD/rollout-<time>-<id>.jsonl.
const FOLDER_LEVELS = 3;
const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export function rolloutFolder(cwd: string, env: NodeJS.ProcessEnv): string {
  return resolve(cwd, codexHome(env), "sessions");
}

/** Only a UUID can match. Given any other id to resume, Codex silently starts a new thread. */
export function findRollout(disk: Disk, folder: string, threadId: string, levels = FOLDER_LEVELS): string | undefined {
  if (!UUID.test(threadId)) return undefined;
  for (const name of (bestEffort(() => disk.list(folder)) ?? []).sort().reverse()) {
    const path = join(folder, name);
    const found =
      levels > 0 ? findRollout(disk, path, threadId, levels - 1) : name.endsWith(`${threadId}.jsonl`) && path;
    if (found) return found;
  }
  return undefined;
}

/** Sums the tokens in a rollout. That includes cancelled turns, but not the turns that a fork inherited. */
export function rolloutUsage(disk: Disk, rollout: string): Usage | undefined {
  const byModel = new Map<string, Tokens>();
  for (const { type, payload } of recordsWith(disk, rollout, '"token_usage_record"')) {
    if (type !== "token_usage_record") continue;
    const model = asText(asObject(payload)?.model) ?? "codex";
    const earlier = byModel.get(model);
    byModel.set(model, sumTokens([codexTokens(asObject(payload)?.usage), ...(earlier ? [earlier] : [])]));
  }
  return byModel.size > 0 ? { models: Object.fromEntries(byModel) } : undefined;
}

/** Codex counts cached tokens as part of the input, where Claude Code and herdbook count them apart. */
export function codexTokens(usage: unknown): Tokens {
  const count = (key: string) => asNumber(asObject(usage)?.[key]) ?? 0;
  const [cacheRead, cacheWrite] = [count("cached_input_tokens"), count("cache_write_input_tokens")];
  const input = Math.max(0, count("input_tokens") - cacheRead - cacheWrite);
  return { input, output: count("output_tokens"), cacheRead, cacheWrite };
}
