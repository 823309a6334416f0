import { dirname, join } from "node:path";
import { runningBuild } from "../adapters/program/running-build.js";
import { type Answer, lastAnswers } from "../commands/cron.js";
import { loadJsonCache, storeJsonCache } from "../store/cache-file.js";
import type { FleetStore } from "./fleet-store.js";

/** Fewer new answers than this are faster to compute again than to store. */
const FEWEST_NEW_ANSWERS = 200;

/** Caches a large fleet's next cron slots between commands. Each entry records the times for which it is valid. */
export async function withCronCache<Result>(
  { host, stateDir }: FleetStore,
  work: () => Promise<Result>,
): Promise<Result> {
  const path = join(stateDir, "cache", "cron");
  const key = `${runningBuild().id} ${process.version} ${process.versions.tz}`;
  const cached = loadJsonCache<{ key: string; answers: [string, Answer][] }>(host.disk, path)?.value;
  const known = cached?.key === key ? cached.answers : [];
  for (const [pattern, answer] of known) lastAnswers.set(pattern, answer);
  const result = await work();
  const unchanged = known.filter(([pattern, answer]) => lastAnswers.get(pattern) === answer).length;
  // A reader does not make a state directory for this.
  if (lastAnswers.size - unchanged >= FEWEST_NEW_ANSWERS && host.disk.stat(dirname(path)))
    storeJsonCache(host.disk, path, { key, answers: [...lastAnswers] });
  return result;
}
