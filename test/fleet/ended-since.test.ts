import { expect, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { ended } from "../../src/commands/endings.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { jobsEndedSince } from "../../src/state/job-history.js";
import { HOUR, processNumber } from "../support/fleet-model.js";
import { tempDirectory } from "../support/sandbox.js";

test("the jobs that ended since a time include those that began long before, and come by start", async () => {
  let now = 0;
  const store = new FleetStore({ ...systemHost, clock: { ...systemHost.clock, now: () => now } }, tempDirectory(), "t");
  const steps = "+oldest +long +over -over +late -oldest +short -short -long -late".split(" ");
  for (const step of steps) {
    now += HOUR;
    const job = { jobId: step.slice(1), agent: "a", cwd: "/" };
    const start = { type: "job.started", ...job, trigger: "manual", runtime: "command", watcher: processNumber(1) };
    const end = ended(job, { reason: "success", endedAt: new Date(now).toISOString() });
    await store.ledger.commit(() => [step.startsWith("+") ? start : end]);
  }
  const jobs = [...jobsEndedSince(store, new Map(), { since: 6 * HOUR, slackMs: 0 })];
  expect(jobs.map(({ end }) => end.jobId)).toEqual(["short", "late", "long", "oldest"]);
});
