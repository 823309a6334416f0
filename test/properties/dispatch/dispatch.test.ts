import * as fc from "fast-check";
import { expect, test } from "vitest";
import { dispatchLedgerKind } from "../../../src/dispatch/store.js";
import { expectEveryType, expectSnapshotsToKeepAll, sampleOf } from "../histories.js";
import { BOOKKEEPING } from "./settings.js";
import { World } from "./world.js";

const id = fc.constantFrom("a", "b", "c", "d", "old");
const pick = fc.nat(4);
const step = (type, fields = {}, weight = 1) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const histories = fc.array(
  fc.oneof(
    step("submit", { id: fc.constantFrom("a", "b", "c", "d"), input: fc.string() }, 3),
    step("pump", {}, 6),
    step("cooperate", {}, 5),
    step("answer", { pick, wrong: fc.constantFrom(undefined, undefined, undefined, "nonce", "stage") }, 6),
    step("report", { pick, typed: fc.boolean() }, 2),
    step("claim", { id, canStart: fc.nat(4).map(Boolean) }, 3),
    step("end", { id, status: fc.constantFrom("completed", "failed", undefined) }, 3),
    step("crash", { pick }),
    step("replace", { role: fc.constantFrom("computer", "p", "q") }),
    step("wait"),
    step("reconcile", { id, decision: fc.constantFrom("resend", "resend", "resend", "drop", "completed") }, 2),
    step("resendReadiness"),
    step("restart"),
    step("adopt", { version: fc.constantFrom(1, 2) }),
    step("takeIn", { wasClaimed: fc.boolean(), isFinished: fc.boolean() }),
    step("hold", { id }),
    step("overrun", { id }, 2),
    step("verify", { id }),
    step("keepBooks", { pick: fc.nat(BOOKKEEPING.length - 1) }),
    step("repair", { isDue: fc.nat(3).map((n) => n === 0) }),
  ),
  { minLength: 40, maxLength: 120 },
);

function play(history, afterStep = (_world) => {}) {
  const world = new World();
  for (const action of history) {
    world[action.type](action);
    afterStep(world);
  }
  return world;
}

const lineOf = ({ type, stage, decision }) => [type, stage ?? decision].join(" ").trim();

test("the histories have every type of event, and reach each stage's troubles", async () => {
  const events = (await sampleOf(histories, 150)).flatMap((history) => play(history).log);
  expectEveryType(dispatchLedgerKind, events);
  const wanted = [
    "hop.accepted computer-complete",
    "hop.doubted project-consume",
    "hop.refused consume",
    "task.reconciled resend",
  ];
  expect([...new Set(events.map(lineOf))]).toEqual(expect.arrayContaining(wanted));
});

test("a snapshot keeps all of the state, at any commit", () =>
  fc.assert(
    fc.property(histories, (history) => {
      const commits = play(history).log.map((event) => ({ at: "", events: [event] }));
      expectSnapshotsToKeepAll(dispatchLedgerKind, commits);
    }),
    { numRuns: 50 },
  ));

test("under any order of submits, callbacks, replacements, crashes and reconciles", async () => {
  await fc.assert(
    fc.property(histories, (history) => {
      const world = play(history, ({ state }) => {
        const running = [...state.unfinished.values()]
          .filter(({ claim, outcome }) => claim && !outcome)
          .map(({ payload }) => payload.project);
        expect(new Set(running).size, "one handler for each project").toBe(running.length);
      });
      for (const [id, { payload, end }] of world.submissions) {
        const events = world.log.filter(({ eventId }) => eventId === id);
        const told = events
          .map(lineOf)
          .filter((line) => !["task.held", "handler.overran", "task.verified"].includes(line));
        expect(told.filter((line) => line === "handler.claimed").length, "claims").toBeLessThanOrEqual(1);
        const mayHaveRun = events.findIndex(({ wasClaimed, reason }) => wasClaimed || reason === "ledger_repaired");
        if (mayHaveRun >= 0)
          expect(events.slice(mayHaveRun).map(lineOf), "may have run").not.toContain("handler.claimed");
        expect(payload.trigger_env, "frozen").toEqual({ A: world.inputs.get(id) ?? "" });
        if (end?.status === "completed" && !told.includes("task.reconciled completed")) {
          expect(told.join()).toMatch(
            /accepted consume.*accepted project-consume,handler.claimed,handler.ended.*accepted computer-complete$/,
          );
        }
      }

      for (const id of [...world.state.unfinished.keys()]) world.reconcile({ id, decision: "drop" });
      world.resendReadiness();
      for (const id of ["freshP", "freshQ"]) world.submit({ id });
      for (let round = 0; round < 10; round++) world.cooperate();
      expect(
        ["freshP", "freshQ"].map((id) => world.submissions.get(id).end?.status),
        "free after a reconcile",
      ).toEqual(["completed", "completed"]);
    }),
    { numRuns: 300 },
  );
});
