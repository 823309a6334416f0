import { expect, test } from "vitest";
import { isWriteOff } from "./model/books.js";
import { RETRY } from "./model/config.js";
import { forAllFleets } from "./model/play.js";

const hasRun = ({ runs, cluster }, jobId) => runs.get(jobId)?.hasRun || cluster.runs.some((run) => run.jobId === jobId);
const isWrittenOff = (model, event) => model.events.some((later) => isWriteOff(later) && later.seq >= event.seq);

/** How often this job's work has run, counting the attempts before it. */
function runsUpTo(model, jobId) {
  return jobId ? runsUpTo(model, model.jobs.get(jobId).start.retryOf) + (hasRun(model, jobId) ? 1 : 0) : 0;
}

test("once there is peace, the queue empties", () =>
  forAllFleets(({ state: { retries = [], inbox = [] } }) => expect([...retries, ...inbox]).toEqual([])));

test("a delivery runs at most once, however often it is sent", () =>
  forAllFleets((model) => {
    const answers = model.eventsOf("job.started").filter(({ deliveryId, jobId }) => deliveryId && hasRun(model, jobId));
    const ids = answers.map(({ deliveryId }) => deliveryId);
    expect(ids).toEqual([...new Set(ids)]);
  }));

test("an accepted delivery gets a job, and another if that was interrupted, unless it is dropped on record", () =>
  forAllFleets((model) => {
    for (const received of model.eventsOf("webhook.received").filter((event) => !isWrittenOff(model, event))) {
      const later = model.events.filter(
        ({ deliveryId, seq }) => deliveryId === received.deliveryId && seq > received.seq,
      );
      const answers = later.filter(
        ({ type, jobId }) => type === "webhook.dropped" || (jobId && !model.jobs.get(jobId).end.wasInterrupted),
      );
      expect(answers).not.toEqual([]);
    }
  }));

test("a delivery is dropped only if its schedule is gone, or its job was cancelled or could not start", () =>
  forAllFleets(({ events, jobs }) => {
    const outlines = new Map();
    for (const { type, agent, outline, seq } of events) {
      if (type.startsWith("agent.")) outlines.set(agent, outline);
      if (type !== "webhook.dropped") continue;
      const job = jobs.get(events.find((other) => other.seq === seq && other.type === "job.ended")?.jobId);
      if (job)
        expect(job.stop !== undefined || (job.end.reason === "not_started" && !job.end.wasInterrupted)).toBe(true);
      else expect(outlines.get(agent)?.schedules.some(({ name }) => name === "push") ?? false).toBe(false);
    }
  }));

test("a retry is planned just when a job failed in passing with attempts left, or is known not to have run", () =>
  forAllFleets((model) => {
    const planned = model.eventsOf("retry.planned").map(({ jobId }) => jobId);
    const owed = model.eventsOf("job.ended").filter(({ jobId, exitCode, wasInterrupted }) => {
      const { start, stop } = model.jobs.get(jobId);
      if (stop) return false;
      // A delivery goes back to the queue instead. The caller of a manual job here is the process that died.
      if (wasInterrupted) return !start.deliveryId && (start.trigger !== "manual" || start.remote);
      return RETRY.exitCodes.includes(exitCode) && runsUpTo(model, jobId) < RETRY.maxAttempts;
    });
    expect(planned).toEqual(owed.map(({ jobId }) => jobId));
  }));

test("a planned retry is started or dropped exactly once, and is not started early", () =>
  forAllFleets((model) => {
    for (const planned of model.eventsOf("retry.planned")) {
      const answers = model.eventsOf("retry.started", "retry.dropped").filter(({ jobId }) => jobId === planned.jobId);
      const jobs = model.eventsOf("job.started").filter(({ retryOf }) => retryOf === planned.jobId);
      expect(isWrittenOff(model, planned) ? [0, 1] : [1]).toContain(answers.length);
      expect(jobs.map(({ jobId }) => jobId)).toEqual(answers.flatMap(({ nextJobId }) => nextJobId ?? []));
      for (const { now } of jobs) expect(now).toBeGreaterThanOrEqual(Date.parse(planned.dueAt));
    }
  }));
