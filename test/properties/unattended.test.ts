import * as fc from "fast-check";
import { expect, test } from "vitest";
import { allowanceOf } from "../../src/commands/budget.js";
import { endJob, startJob } from "../../src/commands/jobs.js";
import { FleetManagerError } from "../../src/errors/base.js";
import { fleetProjection } from "../../src/projections/fleet.js";

const LIMIT_USD = 5;
const DAY_MS = 86_400_000;
const watcher = { pid: 1, start: "1", boot: "b", namespace: "n" };
// A zone whose midnight is not on the hour.
const [timezone, offsetMs] = ["Asia/Kathmandu", 5.75 * 3_600_000];
const budgets = { agent: undefined, fleet: { perDayUsd: LIMIT_USD, timezone }, perJobUsd: 2 };

const steps = fc.array(
  fc.record({
    action: fc.constantFrom("start", "start", "retry", "success", "error", "lost"),
    pick: fc.nat(),
    share: fc.integer({ min: 0, max: 100 }),
    laterMs: fc.oneof(fc.nat(1000), fc.nat(DAY_MS / 4)),
  }),
  { minLength: 20, maxLength: 80 },
);

function play(history, check) {
  const state = fleetProjection.initial();
  const [events, attempts] = [[], new Map()];
  let now = Date.UTC(2027, 0, 4);
  for (const [seq, { action, pick, share, laterMs }] of history.entries()) {
    now += laterMs;
    const at = new Date(now).toISOString();
    const decide = () => {
      if (action !== "start" && action !== "retry") {
        const { start } = [...state.jobs.values()][pick % state.jobs.size] ?? {};
        const usage = action === "lost" ? undefined : { models: {}, costUsd: (start?.budget.capUsd * share) / 100 };
        const outcome = { reason: action, endedAt: at, usage, apiError: { kind: "rate_limit" } };
        return endJob(state, { jobId: start?.jobId, watcher, outcome }, now);
      }
      // Any past job, so that most are not due for a retry.
      const retryOf = action === "retry" ? [...attempts.keys()].at(-1 - (pick % 3)) : undefined;
      const retry = { attempt: (attempts.get(retryOf) ?? 0) + 1, maxAttempts: 3, delayMs: 1, maxDelayMs: 1 };
      const job = {
        jobId: `job-${seq}`,
        agent: "a",
        cwd: "/",
        trigger: "manual",
        watcher,
        retryOf,
        retry,
        workItems: [{ id: pick % 4 }],
      };
      const planned = { jobId: retryOf, agent: "a", cwd: "/", dueAt: at };
      const request = retryOf ? { kind: "retry", ...planned } : { kind: "manual", agent: "a" };
      const ownLimits = {
        agent: { maxConcurrent: 9, budget: budgets.agent, perJobUsd: budgets.perJobUsd },
        fleet: budgets.fleet,
      };
      return startJob(
        state,
        { request, job: { ...job, budget: allowanceOf(state, "a", budgets, now) }, ownLimits },
        now,
      );
    };
    try {
      for (const event of decide()) {
        fleetProjection.evolve(state, event, { seq, at });
        events.push(event);
        if (event.type === "job.started") attempts.set(event.jobId, event.retry.attempt);
      }
    } catch (error) {
      if (!(error instanceof FleetManagerError)) throw error;
    }
    check({ state, events, of: (type) => events.filter((event) => event.type === type) });
  }
}

const always = (check) =>
  fc.assert(
    fc.property(steps, (history) => play(history, check)),
    { numRuns: 100 },
  );

test("jobs that keep to their allowances never spend more than the day's budget", async () => {
  await always(({ of }) => {
    const spent = new Map();
    for (const { jobId, endedAt, usage } of of("job.ended")) {
      const day = Math.floor((Date.parse(endedAt) + offsetMs) / DAY_MS);
      const usd = usage?.costUsd ?? of("job.started").find((start) => start.jobId === jobId).budget.capUsd;
      spent.set(day, (spent.get(day) ?? 0) + usd);
    }
    expect(Math.max(0, ...spent.values())).toBeLessThan(LIMIT_USD + 1e-4);
  });
});

test("no two running jobs hold one item", async () => {
  await always(({ state }) => {
    const held = [...state.jobs.values()].map(({ start }) => start.workItems[0].id);
    expect(new Set(held).size).toBe(held.length);
  });
});

test("only a job that failed is tried again, once, and never past its last attempt", async () => {
  await always(({ of }) => {
    const retries = of("job.started").filter(({ retryOf }) => retryOf);
    expect(new Set(retries.map(({ retryOf }) => retryOf)).size).toBe(retries.length);
    for (const { retryOf, retry } of retries) {
      expect([of("job.ended").find(({ jobId }) => jobId === retryOf).reason, retry.attempt <= 3]).toEqual([
        "error",
        true,
      ]);
    }
  });
});
