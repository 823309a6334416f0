import * as fc from "fast-check";
import { expect, test } from "vitest";
import { systemHost } from "../../../src/adapters/host.js";
import { FleetStore } from "../../../src/state/fleet-store.js";
import { jobsNewestFirst } from "../../../src/state/job-history.js";
import { tempDirectory } from "../../support/sandbox.js";
import { AGENTS } from "./model/config.js";
import { histories, play } from "./model/play.js";

test("listing through the index gives what a scan of all history gives, for any filter and page", async () => {
  const property = fc.property(histories, fc.nat(), async (history, pick) => {
    const store = new FleetStore(systemHost, tempDirectory(), "test");
    const scanned = new Map();
    for (const { events } of play(history).commits) {
      await store.ledger.commit(() => events);
      for (const { type, jobId, agent, status = "running" } of events) {
        if (type === "job.started" || type === "job.ended") scanned.set(jobId, { jobId, agent, status });
      }
    }
    const live = store.ledger.read().jobs;
    const all = [...jobsNewestFirst(store, live, {})];
    const skipped = pick % (all.length + 1);
    for (const agent of [undefined, ...AGENTS]) {
      for (const status of [undefined, "running", "completed", "failed", "cancelled"]) {
        const expected = [...scanned.values()]
          .reverse()
          .slice(skipped)
          .filter((job) => (agent ?? job.agent) === job.agent && (status ?? job.status) === job.status);
        const listed = Array.from(
          jobsNewestFirst(store, live, { agent, status, before: all[skipped - 1] }),
          ({ start, end }) => ({ jobId: start.jobId, agent: start.agent, status: end?.status ?? "running" }),
        );
        expect(listed).toEqual(expected);
      }
    }
  });
  await fc.assert(property, { numRuns: 10 });
});
