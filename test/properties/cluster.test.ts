import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Joiner, split } from "../../src/adapters/nats/parts.js";
import { Placement } from "../../src/cluster/placement.js";
import {
  assignJob,
  forgetWorker,
  joinWorker,
  markAbsent,
  recordReport,
  returnJob,
  withdrawJob,
} from "../../src/commands/cluster.js";
import { requestStop, startJob } from "../../src/commands/jobs.js";
import { fleetEvent } from "../../src/events/fleet.js";
import { fleetProjection } from "../../src/projections/fleet.js";
import { evolveJob } from "../../src/projections/job.js";
import { fold, processNumber } from "../support/fleet-model.js";

const LABELS = { small: [], big: ["gpu"] };
const ACTIONS = [
  "submit",
  "join",
  "join",
  "offer",
  "offer",
  "hear",
  "hear",
  "miss",
  "report",
  "report",
  "repeat",
  "silence",
  "cancel",
  "forget",
];
const histories = fc.array(
  fc.record({ action: fc.constantFrom(...ACTIONS), worker: fc.constantFrom("small", "big"), pick: fc.nat(99) }),
  { minLength: 60, maxLength: 200 },
);

/** The real commands and placement, with workers that keep to the protocol and a network that loses, delays and repeats. */
function play(history) {
  const [state, placement] = [fleetProjection.initial(), new Placement()];
  const [jobs, grants, held, sent, runs, events] = [new Map(), [], [], [], [], []];
  let now = 0;
  const commit = (decided) => {
    const made = {
      seq: events.length + 1,
      at: new Date(now).toISOString(),
      events: decided.map((event) => fleetEvent.parse(event)),
    };
    fold([made], state);
    for (const event of made.events)
      if (event.jobId) jobs.set(event.jobId, evolveJob(jobs.get(event.jobId), event, made));
    events.push(...made.events);
    return decided.length > 0;
  };
  const deliver = ({ hasRun, ...claim }) => {
    const report = { ...claim, outcome: { reason: "success" }, ranMs: 1, hooks: [] };
    commit(
      hasRun
        ? recordReport(state, jobs.get(claim.jobId), report, now)
        : returnJob(state, jobs.get(claim.jobId), claim, now),
    );
  };
  const takeAny = (list, pick) => list.splice(pick % (list.length || 1), 1);
  const offered = [];
  const actions = {
    submit({ worker }) {
      const job = {
        jobId: `job-${jobs.size}`,
        agent: "a",
        cwd: "",
        runtime: "command",
        trigger: "manual",
        watcher: processNumber(1),
        remote: { labels: LABELS[worker] },
      };
      commit(startJob(state, { request: { kind: "manual", agent: "a", bypassLimit: true }, job }, now));
    },
    join: ({ worker }) =>
      commit(
        joinWorker(state, {
          worker,
          home: worker,
          host: "h",
          version: "1",
          labels: LABELS[worker],
          slots: 2,
          isDraining: false,
        }),
      ),
    offer({ pick }) {
      offered.push(
        ...placement.plan(state, () => true, now).offers.map(([{ start }, worker]) => ({ jobId: start.jobId, worker })),
      );
      // Any recent offer may arrive now, though it has arrived before.
      const offer = offered.at(-1 - (pick % 4));
      const claim = { ...offer, claimId: `claim-${now}` };
      if (offer && commit(assignJob(state, { ...claim, digest: "d", directory: "/" }))) grants.push(claim);
    },
    hear({ pick }) {
      for (const claim of takeAny(grants, pick)) {
        runs.push(claim);
        held.push({ ...claim, hasRun: true });
      }
    },
    miss: ({ pick }) => held.push(...takeAny(grants, pick)),
    report({ pick }) {
      for (const report of takeAny(held, pick)) {
        sent.push(report);
        deliver(report);
      }
    },
    repeat: ({ pick }) => sent.length > 0 && deliver(sent[pick % sent.length]),
    silence: ({ worker }) => commit(markAbsent(state, worker, "unreachable")),
    cancel({ pick }) {
      const jobId = `job-${pick % (jobs.size || 1)}`;
      commit(requestStop(state, { jobId, reason: "cancelled", graceMs: 0 }));
      commit(withdrawJob(state, jobId, now));
    },
    forget: ({ worker, pick }) => pick < 30 && commit(forgetWorker(state, worker, now)),
  };
  for (const step of history) {
    now += 700;
    actions[step.action](step);
  }
  return { jobs, runs, events };
}

test("a remote job runs at most once, on a worker with its labels, and ends once and truly", async () => {
  const seen = new Set();
  await fc.assert(
    fc.property(histories, (history) => {
      const { jobs, runs, events } = play(history);
      for (const [jobId, { start, end }] of jobs) {
        const own = runs.filter((run) => run.jobId === jobId);
        expect(own.length).toBeLessThanOrEqual(1);
        expect(events.filter((event) => event.type === "job.ended" && event.jobId === jobId).length).toBe(end ? 1 : 0);
        for (const { worker } of own) expect(LABELS[worker]).toEqual(expect.arrayContaining(start.remote.labels));
        if (end && end.reason !== "lost") expect(own.length).toBe(end.status === "completed" ? 1 : 0);
      }
      for (const { type, reason } of events) seen.add(type === "job.ended" ? reason : type);
    }),
  );
  expect([...seen]).toEqual(expect.arrayContaining(["success", "cancelled", "lost", "job.returned"]));
});

test("a message that goes in parts arrives whole or not at all", async () => {
  const messages = fc.array(fc.uint8Array({ minLength: 1, maxLength: 60 }), { maxLength: 8 });
  await fc.assert(
    fc.property(messages, fc.uniqueArray(fc.nat(40), { maxLength: 3 }), (all, lost) => {
      const parts = all.flatMap((bytes, id) => split(Buffer.from(bytes), id, 20).map((part) => ({ id, part })));
      const joiner = new Joiner();
      const arrived = parts.flatMap(({ part }, index) =>
        lost.includes(index) ? [] : (joiner.add("sender", part) ?? []),
      );
      expect(arrived).toEqual(
        all.filter((_, id) => !lost.some((index) => parts[index]?.id === id)).map((bytes) => Buffer.from(bytes)),
      );
    }),
  );
});
