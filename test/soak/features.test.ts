import { expect, test } from "vitest";
import { Tally } from "../support/tally.js";
import { CHECK, PUBLISH } from "./config.js";
import { faultsOfFeatures } from "./features.js";

const job = (jobId, start = {}, end = {}) => [
  { type: "job.started", jobId, trigger: "manual", ...start },
  { type: "job.ended", jobId, reason: "success", ...end },
];
const failed = (jobId, start) => job(jobId, start, { reason: "error", exitCode: 7 });
const hookEnd = (status) => ({ type: "hook.ended", jobId: "a", hook: CHECK, status });
const received = { type: "webhook.received", deliveryId: "d" };

test.each([
  ["Still owed", "the hook a/after_run[0]", job("a", { hooks: [{ id: CHECK }] }), "a"],
  ["Still owed", "another try at a", failed("a", { retry: { attempt: 1 } }), "a"],
  ["Still owed", "another try at a", job("a", { trigger: "schedule" }, { wasInterrupted: true }), ""],
  ["Still owed", "a job for d", [received, ...job("a", { deliveryId: "d" }, { wasInterrupted: true })], ""],
  ["A hook recorded as a success, which never ran", `a/${CHECK}`, [...job("a"), hookEnd("succeeded")], "a"],
  ["A hook recorded as skipped, which ran", `a/${CHECK}`, [...job("a"), hookEnd("skipped")], `a a/${CHECK}`],
  ["Published, though its check did not pass", "a1", job("a1"), `a1 a1/${CHECK} a1/${PUBLISH}`],
  ["Tried again twice", "a", [...failed("a"), ...job("b", { retryOf: "a" }), ...job("c", { retryOf: "a" })], "a b c"],
  ["Tried again with no cause", "b", [...job("a", {}, { reason: "lost" }), ...job("b", { retryOf: "a" })], "a b"],
  [
    "Ran past its last attempt",
    "c",
    [...failed("a"), ...failed("b", { retryOf: "a" }), ...job("c", { retryOf: "b" })],
    "a b c",
  ],
  ["A delivery ran twice", "d", [...job("a", { deliveryId: "d" }), ...job("b", { deliveryId: "d" })], "a b"],
  ["Ran over the budget", "b", [...job("a", { agent: "paid" }), ...job("b", { agent: "paid" })], "a b"],
  ["Ran on settings from before a reload", "b", [...job("a"), ...job("b")], "a b", [{ version: 2, eventCount: 2 }]],
  ["Ended otherwise than its worker says", "a", job("a", { remote: {} }), "a"],
])("the verdict finds, and finds only: %s: %s", (fault, id, events, ran, reloads = []) => {
  const runs = ran.split(" ").map((runId) => ({ id: runId, version: 1 }));
  const onWorkers = job("a", {}, { reason: "lost" });
  const faults = faultsOfFeatures({ events, onWorkers, runs, reloads }, new Tally());
  expect(Object.entries(faults).filter(([, ids]) => ids.length > 0)).toEqual([[fault, [id]]]);
});
