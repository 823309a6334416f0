import { expect, test } from "vitest";
import { switchSchedule } from "../../../src/commands/schedules.js";
import { HOUR } from "../../support/fleet-model.js";
import { Random } from "../../support/random.js";
import { forAllFleets, settle, startedFleet } from "./model/play.js";
import { checkSchedules } from "./model/requests.js";

const INTERVALS = ["tick", "items"];

test("no occurrence fires twice, whatever the clock does", () =>
  forAllFleets(({ events }) => {
    // An interval that is armed again, as after the clock steps back, begins a new series that may meet an old instant.
    const series = { tick: 0, items: 0 };
    const keys = events.flatMap(({ type, schedule, dueAt }) => {
      const isInterval = INTERVALS.includes(schedule);
      if (isInterval && (type === "schedule.armed" || type === "schedule.enabled")) series[schedule]++;
      return type === "schedule.fired" ? `${schedule}@${dueAt}#${series[schedule] ?? ""}` : [];
    });
    expect(keys).toEqual([...new Set(keys)]);
  }));

test("a spent occurrence stays spent when the clock steps back to where it was worked out", () => {
  const [model, random] = [startedFleet(), new Random(1)];
  const [night, , items] = model.state.agents.get("paid").outline.schedules;
  for (const outline of [night, items]) model.commit(switchSchedule(model.state, "paid", outline, false));
  const began = model.now;
  model.isCalm = true;
  for (const now of [began, began + HOUR, began]) {
    model.now = now;
    checkSchedules(model, random);
    settle(model);
  }
  model.now = began;
  for (const actAgain of [...model.leftovers]) actAgain();
  const slots = model.eventsOf("schedule.fired").filter(({ schedule }) => schedule === "skips");
  expect(slots.map(({ dueAt }) => dueAt)).toEqual(["2027-11-07T04:00:00.000Z"]);
});

test("every firing starts its job in the same commit", () =>
  forAllFleets((model) => {
    for (const { seq, jobId, agent, schedule } of model.eventsOf("schedule.fired"))
      expect(model.jobs.get(jobId)).toMatchObject({ seq, start: { agent, schedule } });
  }));

test("a schedule that is disabled, or whose supervisor is stopping, starts no job", () =>
  forAllFleets(({ events }) => {
    const disabled = new Set();
    let supervisor: object | undefined;
    for (const { type, agent, schedule, process, watcher, trigger, retryOf } of events) {
      if (type === "schedule.disabled") disabled.add(`${agent}/${schedule}`);
      if (type === "schedule.enabled") disabled.delete(`${agent}/${schedule}`);
      if (type.startsWith("supervisor.")) supervisor = type === "supervisor.started" ? process : undefined;
      if (type !== "job.started") continue;
      expect(disabled).not.toContain(`${agent}/${schedule}`);
      if (trigger === "schedule" && !retryOf) expect(watcher).toEqual(supervisor);
    }
  }));
