import { expect, test } from "vitest";
import { CHECK } from "./model/config.js";
import { forAllFleets } from "./model/play.js";
import { WORKER_LABELS } from "./model/workers.js";

test("a remote job runs at most once, and its end is the true one or says that it is lost", () =>
  forAllFleets(({ jobs, cluster }) => {
    for (const [jobId, { start, end, lateEnd }] of jobs) {
      if (!start.remote) continue;
      const outcomes = cluster.runs.filter((run) => run.jobId === jobId).map(({ outcome }) => outcome);
      expect(outcomes.length).toBeLessThanOrEqual(1);
      const { reason, exitCode } = lateEnd ?? end;
      if (reason !== "lost") expect(outcomes).toEqual(exitCode === undefined ? [] : [{ reason, exitCode }]);
    }
  }));

test("the coordinator starts no shell hook of a job that a worker had, whatever the worker reports", () =>
  forAllFleets((model) => {
    const shellHooks = model.eventsOf("hook.started").filter(({ hook }) => hook === CHECK.id);
    expect(shellHooks.filter(({ jobId }) => model.jobs.get(jobId).assignment)).toEqual([]);
  }));

test("a job goes only to a worker that is present and has the labels that its agent then asks for", () =>
  forAllFleets(({ events }) => {
    const present = new Set();
    let labels = [];
    for (const { type, agent, outline, worker } of events) {
      if (agent === "remote" && type.startsWith("agent.")) labels = outline?.runsOn ?? [];
      if (type === "worker.joined") present.add(worker);
      if (type === "worker.left") present.delete(worker);
      if (type !== "job.assigned") continue;
      expect(present).toContain(worker);
      expect(WORKER_LABELS[worker]).toEqual(expect.arrayContaining(labels));
    }
  }));
