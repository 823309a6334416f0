import { expect, test } from "vitest";
import { isWriteOff, stepsDue } from "./model/books.js";
import { CHECK, PUBLISH } from "./model/config.js";
import { forAllFleets } from "./model/play.js";

const MOST_REPEATS = 3;

/** Calls `check` for each job, with its events and its steps' starts. */
const forAllJobs = (check) =>
  forAllFleets((model) => {
    for (const [jobId, events] of Map.groupBy(model.events, (event) => event.jobId)) {
      if (!jobId) continue;
      const [start, end] = ["job.started", "job.ended"].map((wanted) => events.find(({ type }) => type === wanted));
      const starts = events.filter(({ type }) => type === "hook.started");
      check({ events, start, end, starts }, model);
    }
  });

const isShell = ({ hook }) => hook === CHECK.id || hook === PUBLISH.id;
const isFinal = ({ type, status }) => type === "hook.ended" && status !== "interrupted";

test("following nextStep settles every job, even if no program ever ends by itself", () =>
  forAllFleets(({ state: { jobs, settling = [] } }) => expect([...jobs.values(), ...settling]).toEqual([])));

test("a job ends once, and then each step that is due ends once, in order", () =>
  forAllJobs(({ events, start, end }, model) => {
    expect(events.filter(({ type }) => type === "job.ended")).toEqual([end]);
    const due = stepsDue(start, end).map(({ id }) => id);
    const ended = events.flatMap((event) => (isFinal(event) && event.hook !== "labels:claim" ? event.hook : []));
    const isCutShort = model.events.some((event) => isWriteOff(event) && event.seq >= end.seq);
    expect(ended).toEqual(isCutShort ? due.slice(0, ended.length) : due);
  }));

test("steps run one at a time, and only one that is for the job's start begins before the job's end", () =>
  forAllJobs(({ events, end }) => {
    let running: string | undefined;
    for (const { type, hook, seq } of events.filter((event) => event.hook)) {
      expect(running ?? hook).toBe(hook);
      if (type === "hook.started") expect([running, seq < end.seq]).toEqual([undefined, hook === "labels:claim"]);
      running = type === "hook.started" ? hook : undefined;
    }
  }));

test("a step runs at most once, unless it only moves labels", () =>
  forAllJobs(({ starts }, { runs }) => {
    const ran = starts.filter(({ runId }) => runs.get(runId).hasRun);
    for (const [hook, { length }] of Map.groupBy(ran, (start) => start.hook))
      expect(length).toBeLessThanOrEqual(hook.startsWith("labels:") ? MOST_REPEATS : 1);
  }));

test("what is recorded of a step is what its program did", () =>
  forAllJobs(({ events }, { runs }) => {
    const steps = events.filter(({ hook }) => hook);
    for (const [index, { type, runId }] of steps.entries()) {
      const status = steps[index + 1]?.status;
      if (type !== "hook.started" || !status) continue;
      const { seen, hasRun } = runs.get(runId);
      const { code, signalled } = seen.exit ?? {};
      const ownStatus = code === 0 ? "succeeded" : "failed";
      const otherwise = signalled ? ["failed", "cancelled"] : ["failed", "cancelled", "lost", "interrupted"];
      expect(seen.state).not.toBe("running");
      expect(!hasRun ? ["interrupted", "cancelled"] : signalled === false ? [ownStatus] : otherwise).toContain(status);
    }
  }));

test("no shell hook starts after its cancel, and no other step is cancelled", () =>
  forAllJobs(({ events, end, starts }) => {
    const cancel = events.find(({ type, seq }) => type === "job.stop_requested" && seq > end.seq);
    expect(starts.filter((start) => isShell(start) && start.seq > cancel?.seq)).toEqual([]);
    for (const cancelled of events.filter(({ hook, status }) => hook && status === "cancelled"))
      expect(isShell(cancelled) && cancelled.seq > cancel?.seq).toBe(true);
  }));

test("a hook is skipped just when an earlier one with continue_on_error: false did not succeed", () =>
  forAllJobs(({ events }) => {
    const [first, second] = [CHECK, PUBLISH].map(({ id }) =>
      events.find((event) => isFinal(event) && event.hook === id),
    );
    if (second && second.status !== "cancelled") expect(second.status === "skipped").toBe(first.status !== "succeeded");
  }));

test("a program is stopped only at a limit or on request, and no watcher sleeps past a timeout", () =>
  forAllFleets(({ looks }) => {
    for (const { job, view, next } of looks) {
      const { agent, step } = view;
      if (next.action === "request_stop")
        expect(next.limit === "timeout" ? agent.timeLeftMs <= 0 : agent.isOutputAtLimit).toBe(true);
      if (next.action === "terminate_agent") expect(job.stop).toBeDefined();
      if (next.action === "terminate_step") expect(step.timeLeftMs <= 0 || job.hookStop !== undefined).toBe(true);
      if (next.action !== "wait") continue;
      for (const run of [agent, step])
        if (run?.state === "running") expect(next.ms).toBeLessThanOrEqual(run.timeLeftMs);
    }
  }));
