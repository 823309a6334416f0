import { expect, test } from "vitest";
import { fleetLedgerKind } from "../../../src/state/fleet-store.js";
import { expectEveryType, sampleOf } from "../histories.js";
import { histories, play } from "./model/play.js";

const models = (await sampleOf(histories, 100)).map(play);
const events = models.flatMap((model) => model.events);

test("the histories have every type of event", () => expectEveryType(fleetLedgerKind, events));

test.each([
  ["job.started", "trigger", "manual schedule retry webhook"],
  ["job.started", "bypassedLimit", "true"],
  ["job.stop_requested", "reason", "cancelled timeout max_output"],
  ["job.ended", "reason", "success error timeout cancelled lost not_started"],
  ["job.ended", "wasInterrupted", "true"],
  ["hook.ended", "status", "succeeded failed skipped lost interrupted cancelled"],
  ["retry.planned", "attempt", "1 2 3"],
  ["schedule.armed", "reason", "new clock_stepped_back"],
  ["schedule.skipped", "reason", "already_running max_concurrent disabled retry_pending budget_reached"],
])("they have %s with each %s that the properties are about", (wanted, field, values) => {
  const seen = new Set(events.filter(({ type }) => type === wanted).map((event) => String(event[field])));
  expect([...seen]).toEqual(expect.arrayContaining(values.split(" ")));
});

test("they get every answer from nextStep", () => {
  const seen = new Set(models.flatMap(({ looks }) => looks.map(({ next }) => next.action)));
  const answers = "wait request_stop terminate_agent finish_agent start_step terminate_step finish_step";
  expect(seen).toEqual(new Set(answers.split(" ")));
});

test("they have each kind of request both admitted and turned away", () => {
  const attempts = models.flatMap((model) => model.attempts);
  const seen = new Set(attempts.map(({ request, isStarted = false }) => `${request.kind} ${isStarted}`));
  const kinds = ["manual", "schedule", "retry", "delivery"];
  expect(seen).toEqual(new Set(kinds.flatMap((kind) => [`${kind} true`, `${kind} false`])));
});
