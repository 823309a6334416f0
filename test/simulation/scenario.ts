// A scenario is `{ seed, crash }`. It is written as SEED=7 for a storm, and SEED=7/kill/31 for a tour with one crash.

/** Half of a storm's commands are for its theme, since a run with a little of everything gets deep into nothing. */
const THEMES = ["workers", "jobs", "dispatch", "hooks", "retries", "budgets", "webhooks", "reloads"];

export const themeOf = (seed) => THEMES[seed % THEMES.length];

export function scenarioIn({ SEED }) {
  if (!SEED) return undefined;
  const [, seed, kind, point] = /^(\d+)(?:\/(kill|powerLoss)\/(\d+))?$/.exec(SEED) ?? [];
  if (!seed) throw new Error(`SEED must be like 7, 7/kill/31 or 7/powerLoss/31, but is "${SEED}"`);
  return { seed: Number(seed), crash: kind && { kind, point: Number(point) } };
}

export function explain({ seed, crash, promise, step, message }) {
  const name = crash ? `${seed}/${crash.kind}/${crash.point}` : seed;
  const broken = typeof promise === "number" ? `Promise ${promise}` : `The check for ${promise}`;
  return `${broken} failed at step ${step}: ${message}\nReplay it with \`SEED=${name} npm run soak\`.`;
}
