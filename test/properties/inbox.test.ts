import * as fc from "fast-check";
import { expect, test } from "vitest";
import { configureFleet } from "../../src/commands/configure.js";
import { endJob, startJob } from "../../src/commands/jobs.js";
import { switchSchedule } from "../../src/commands/schedules.js";
import { dropDelivery, judgeDelivery } from "../../src/commands/webhooks.js";
import { ConcurrencyLimitError } from "../../src/errors/fleet.js";
import { fleetEvent } from "../../src/events/fleet.js";
import { fleetProjection } from "../../src/projections/fleet.js";
import { agentWith, fold, processNumber } from "../support/fleet-model.js";

const at = "2027-01-05T00:00:00.000Z";
const watcher = processNumber(1);
const outlineOf = (name) => ({ name, type: "webhook", enabled: true, catchUp: "once" });
const keyOf = ({ schedule, deliveryId }) => `${schedule} ${deliveryId}`;

/** Starts and drops name any delivery, as would a supervisor that has been replaced and does not know it yet. */
const histories = fc.array(
  fc.record({
    action: fc.constantFrom(
      "send",
      "send",
      "send",
      "start",
      "start",
      "start",
      "end",
      "drop",
      "switch",
      "configure",
      "restart",
    ),
    schedule: fc.constantFrom("push", "issue"),
    deliveryId: fc.constantFrom("1", "2", "3"),
    on: fc.boolean(),
  }),
  { minLength: 40, maxLength: 120 },
);

function play(history) {
  let state = fleetProjection.initial();
  const events = [];
  const neverRan = ({ jobId }) => events.some((event) => event.reason === "not_started" && event.jobId === jobId);
  const fates = (delivery) =>
    events
      .filter((event) => event.deliveryId && keyOf(event) === keyOf(delivery) && !neverRan(event))
      .map(({ type }) => type);
  const actions = {
    send(delivery) {
      const event = { type: "webhook.received", ...delivery, body: "" };
      const wasSeen = (fates(delivery).at(-1) ?? "webhook.dropped") !== "webhook.dropped";
      return judgeDelivery(state, event, wasSeen) === "accepted" ? [event] : [];
    },
    start(delivery, isBroken) {
      const job = {
        ...delivery,
        jobId: `job-${events.length}`,
        runtime: "command",
        cwd: "/",
        trigger: "webhook",
        watcher,
      };
      try {
        return startJob(
          state,
          { request: { kind: "delivery", ...delivery, at }, job, obstacle: isBroken ? "no program" : undefined },
          0,
        );
      } catch (error) {
        if (error instanceof ConcurrencyLimitError) return [];
        throw error;
      }
    },
    end: () =>
      endJob(state, { jobId: [...state.jobs.keys()][0], watcher, outcome: { reason: "error", endedAt: at } }, 0),
    drop: (delivery) => dropDelivery(state, { ...delivery, at }, "why"),
    switch: ({ schedule }, on) => switchSchedule(state, "a", outlineOf(schedule), on),
    configure(_, hasBoth) {
      const agent = agentWith((hasBoth ? ["push", "issue"] : ["push"]).map(outlineOf), 2);
      return configureFleet(state, { configPath: "/herdctl.yaml", agents: new Map([["a", agent]]) });
    },
    restart() {
      state = fleetProjection.restore(JSON.parse(JSON.stringify(fleetProjection.save(state))));
      return [];
    },
  };
  for (const { action, schedule, deliveryId, on } of [{ action: "configure", on: true }, ...history]) {
    const decided = actions[action]({ agent: "a", schedule, deliveryId }, on).map((event) => fleetEvent.parse(event));
    fold([{ seq: events.push(...decided), at, events: decided }], state);
  }
  return { inbox: state.inbox ?? [], received: events.filter(({ type }) => type === "webhook.received"), fates };
}

test("each accepted delivery waits in its turn, was dropped on record, or has exactly one job that ran", async () => {
  const endings = new Set();
  await fc.assert(
    fc.property(histories, (history) => {
      const { inbox, received, fates } = play(history);
      for (const delivery of history) {
        expect(
          fates(delivery)
            .map((type) => `${type},`)
            .join(""),
        ).toMatch(/^(webhook.received,webhook.dropped,)*(webhook.received,(job.started,)?)?$/);
        endings.add(fates(delivery).at(-1));
      }
      const latest = received.filter((event) => event === received.findLast((other) => keyOf(other) === keyOf(event)));
      expect(inbox.map(keyOf)).toEqual(latest.filter((event) => fates(event).at(-1) === event.type).map(keyOf));
    }),
    { numRuns: 200 },
  );
  expect([...endings]).toEqual(expect.arrayContaining(["webhook.received", "webhook.dropped", "job.started"]));
});
