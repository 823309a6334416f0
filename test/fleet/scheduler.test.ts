import { describe, expect, test, vi } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { configureFleet } from "../../src/commands/configure.js";
import { endJob, startJob } from "../../src/commands/jobs.js";
import { switchSchedule } from "../../src/commands/schedules.js";
import { startSupervisor } from "../../src/commands/supervisor.js";
import { systemClock } from "../../src/common/clock.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { BEGINNING } from "../../src/store/chain.js";
import { Scheduler } from "../../src/triggers/scheduler.js";
import { agentWith, cron, DAY, every, HOUR, MINUTE } from "../support/fleet-model.js";
import { tempDirectory } from "../support/sandbox.js";

/** The real scheduler and ledger on a clock that the test moves. Jobs end at once unless `hold` is set. */
async function fleetAt(time, ...schedules) {
  const stateDir = tempDirectory();
  const at = { wall: Date.parse(time), monotonic: 0 };
  const clock = { ...systemClock, now: () => at.wall, monotonic: () => at.monotonic };
  const watcher = systemHost.processes.self;
  let store: FleetStore;
  let scheduler: Scheduler;
  let jobs = 0;

  const fleet = {
    hold: false,
    /** The clock jumps by this much, once, between a check and the commit of its firing. */
    jumpWhileFiring: 0,
    configure: (...outlines) =>
      store.ledger.commit((state) =>
        configureFleet(state, { configPath: "/c", agents: new Map([["a", agentWith(outlines)]]) }),
      ),
    async restart() {
      store = new FleetStore({ ...systemHost, clock }, stateDir, "test");
      scheduler = new Scheduler(store, { checkIntervalMs: 10 * MINUTE, fire, onError: expect.unreachable });
      await store.ledger.commit((state) =>
        startSupervisor(state, { process: watcher, checkIntervalMs: 1, incumbent: "dead" }),
      );
    },
    /** Time passes with the scheduler awake. It checks when it asks to, and after each commit. */
    async run(ms) {
      for (const end = at.monotonic + ms; ;) {
        const { seq } = store.ledger.head;
        const waitMs = await scheduler.check(() => false);
        if (store.ledger.head.seq > seq) continue;
        if (at.monotonic >= end) return;
        const step = Math.min(waitMs, end - at.monotonic);
        at.wall += step;
        at.monotonic += step;
      }
    },
    /** Only the wall clock moves, as in a sleep or a correction. */
    jump: (ms) => (at.wall += ms),
    switch: (on) => store.ledger.commit((state) => switchSchedule(state, "a", schedules[0], on)),
    endJobs: () =>
      store.ledger.commit((state) =>
        [...state.jobs.keys()].flatMap((jobId) =>
          endJob(state, { jobId, watcher, outcome: { reason: "success", endedAt: time } }),
        ),
      ),
    events: (type) =>
      [...store.ledger.commitsAfter(BEGINNING)].flatMap(({ commit }) =>
        commit.events.filter((event) => event.type === type).map((event) => ({ ...event, at: commit.at })),
      ),
    /** When each run began, as `MM-DD hh:mm` in UTC, with any missed count. */
    runs: () =>
      fleet
        .events("schedule.fired")
        .map(({ at, missed }) => `${at.slice(5, 16).replace("T", " ")}${missed ? ` +${missed}` : ""}`),
  };
  async function fire(agent, schedule, occurrence) {
    const job = { jobId: `job-${++jobs}`, agent, schedule, trigger: "schedule", runtime: "command", cwd: "/", watcher };
    const due = occurrence();
    fleet.jump(fleet.jumpWhileFiring);
    fleet.jumpWhileFiring = 0;
    const request = { kind: "schedule", agent, schedule, occurrence: due };
    await store.ledger.commit((state, now) => startJob(state, { request, job }, now));
    if (!fleet.hold) await fleet.endJobs();
  }
  await fleet.restart();
  await fleet.configure(...schedules);
  return fleet;
}

describe("intervals", () => {
  test("run at once, then one interval after each start, across a restart", async () => {
    const fleet = await fleetAt("2027-01-04T10:00Z", every("s", 90 * MINUTE));
    await fleet.run(2 * HOUR);
    await fleet.restart();
    await fleet.run(HOUR);
    expect(fleet.runs()).toEqual(["01-04 10:00", "01-04 11:30", "01-04 13:00"]);
  });

  test("hold for more than 25 days", async () => {
    const fleet = await fleetAt("2027-01-01T00:00Z", every("s", 30 * DAY));
    await fleet.run(31 * DAY);
    expect(fleet.runs()).toEqual(["01-01 00:00", "01-31 00:00"]);
  });

  test("so does a timer, which Node alone would fire at once", () => {
    vi.useFakeTimers();
    const callback = vi.fn();
    systemClock.after(30 * DAY, callback);
    vi.advanceTimersByTime(30 * DAY - 1);
    expect(callback).not.toHaveBeenCalled();
    vi.advanceTimersByTime(1);
    vi.useRealTimers();
    expect(callback).toHaveBeenCalledOnce();
  });

  test("keep their pace when the clock steps back", async () => {
    const fleet = await fleetAt("2027-01-04T10:00Z", every("s", HOUR));
    await fleet.run(40 * MINUTE);
    fleet.jump(-5 * HOUR);
    await fleet.run(80 * MINUTE);
    expect(fleet.runs()).toEqual(["01-04 10:00", "01-04 06:00", "01-04 07:00"]);
  });

  test("keep their pace when it steps back while a job is being started", async () => {
    const fleet = await fleetAt("2027-01-04T10:00Z", every("s", HOUR));
    fleet.jumpWhileFiring = -5 * HOUR;
    await fleet.run(80 * MINUTE);
    expect(fleet.runs()).toEqual(["01-04 05:00", "01-04 06:00"]);
  });

  test("do not stall when the clock went back while the fleet was down", async () => {
    const fleet = await fleetAt("2028-01-04T10:00Z", every("s", HOUR));
    await fleet.run(MINUTE);
    fleet.jump(-360 * DAY - MINUTE);
    await fleet.restart();
    await fleet.run(HOUR);
    expect(fleet.runs()).toEqual(["01-04 10:00", "01-09 11:00"]);
  });
});

describe("cron", () => {
  const newYork = (pattern) => cron("s", pattern, { timezone: "America/New_York" });

  test.each([
    ["is first due at its next slot", "2027-01-04T09:01Z", cron("s", "0 9 * * *"), 25, ["01-05 09:00"]],
    [
      "runs a time that spring skips just after the gap",
      "2027-03-13T12:00Z",
      newYork("30 2 * * *"),
      48,
      ["03-14 07:00", "03-15 06:30"],
    ],
    [
      "runs a time that autumn repeats once",
      "2027-11-06T12:00Z",
      newYork("30 1 * * *"),
      48,
      ["11-07 05:30", "11-08 06:30"],
    ],
    [
      "runs each listed time once in autumn",
      "2027-11-07T00:00Z",
      newYork("30 1,13 * * *"),
      20,
      ["11-07 05:30", "11-07 18:30"],
    ],
    [
      "keeps a step going through the repeated hour",
      "2027-11-07T05:10Z",
      newYork("*/30 * * * *"),
      2,
      ["11-07 05:30", "11-07 06:00", "11-07 06:30", "11-07 07:00"],
    ],
    [
      "keeps a step going through the gap",
      "2027-03-14T06:10Z",
      newYork("*/30 * * * *"),
      1.5,
      ["03-14 06:30", "03-14 07:00", "03-14 07:30"],
    ],
    ["knows the last day of the month", "2027-02-26T00:00Z", cron("s", "0 0 L * *"), 72, ["02-28 00:00"]],
    ["knows the second Monday", "2027-01-09T00:00Z", cron("s", "0 0 * * 1#2"), 72, ["01-11 00:00"]],
    ["takes weekday 7 for Sunday", "2027-01-09T00:00Z", cron("s", "0 0 * * 7"), 72, ["01-10 00:00"]],
  ])("%s", async (_, start, schedule, hours, expected) => {
    const fleet = await fleetAt(start, schedule);
    await fleet.run(hours * HOUR);
    expect(fleet.runs()).toEqual(expected);
  });

  test("does not repeat slots after the clock steps back", async () => {
    const fleet = await fleetAt("2027-01-04T09:30Z", cron("s", "0 * * * *"));
    await fleet.run(2 * HOUR);
    fleet.jump(-110 * MINUTE);
    await fleet.run(150 * MINUTE);
    expect(fleet.runs()).toEqual(["01-04 10:00", "01-04 11:00", "01-04 12:00"]);
  });

  test("goes on after a clock that ran ahead is put right, leaving out only the slot that it fired early", async () => {
    const fleet = await fleetAt("2027-01-04T09:30Z", cron("s", "0 * * * *"));
    await fleet.run(HOUR);
    fleet.jump(3 * HOUR);
    await fleet.run(0);
    fleet.jump(-3 * HOUR);
    await fleet.run(4 * HOUR);
    expect(fleet.runs()).toEqual(["01-04 10:00", "01-04 13:30 +2", "01-04 11:00", "01-04 12:00", "01-04 14:00"]);
  });

  test("owes nothing for slots from before its pattern changed", async () => {
    const fleet = await fleetAt("2027-01-04T01:00Z", cron("s", "0 23 * * *"));
    await fleet.run(10 * HOUR);
    await fleet.configure(cron("s", "0 9,12 * * *"));
    await fleet.run(2 * HOUR);
    expect(fleet.runs()).toEqual(["01-04 12:00"]);
  });
});

describe("missed occurrences", () => {
  test.each([
    ["a sleep", async () => {}],
    ["downtime", (fleet) => fleet.restart()],
  ])("collapse into one counted run after %s, or are dropped with catch_up: skip", async (_, wake) => {
    const fleet = await fleetAt(
      "2027-01-04T08:00Z",
      cron("once", "0 9 * * *"),
      cron("skip", "0 9 * * *", { catchUp: "skip" }),
    );
    await fleet.run(MINUTE);
    fleet.jump(4 * DAY + 4 * HOUR - MINUTE);
    await wake(fleet);
    await fleet.run(22 * HOUR);
    expect(fleet.runs()).toEqual(["01-08 12:00 +4", "01-09 09:00", "01-09 09:00"]);
    expect(fleet.events("schedule.fired")[0]).toMatchObject({ schedule: "once", dueAt: "2027-01-08T09:00:00.000Z" });
    expect(fleet.events("schedule.dropped")).toMatchObject([{ schedule: "skip", missed: 5 }]);
  });

  test("of an interval are counted too", async () => {
    const fleet = await fleetAt("2027-01-04T10:00Z", every("s", HOUR));
    await fleet.run(0);
    fleet.jump(5.5 * HOUR);
    await fleet.run(HOUR);
    expect(fleet.runs()).toEqual(["01-04 10:00", "01-04 15:30 +4", "01-04 16:30"]);
  });

  test("stop being counted at 10,000, and the run is still for the latest slot", async () => {
    const fleet = await fleetAt("2027-01-04T10:00:30Z", cron("s", "* * * * *"));
    await fleet.run(0);
    fleet.jump(365 * DAY);
    await fleet.run(0);
    expect(fleet.events("schedule.fired")).toMatchObject([{ missed: 10_000, dueAt: "2028-01-04T10:00:00.000Z" }]);
  });
});

describe("an occurrence that cannot start", () => {
  test("is reported once, stays due, and takes its turn before the schedule that held it up", async () => {
    const fleet = await fleetAt("2027-01-04T10:00Z", every("busy", MINUTE), every("other", HOUR, { catchUp: "skip" }));
    fleet.hold = true;
    await fleet.run(30 * MINUTE);
    expect(fleet.events("schedule.skipped")).toMatchObject([
      { schedule: "other", reason: "max_concurrent" },
      { schedule: "busy", reason: "already_running" },
    ]);
    await fleet.endJobs();
    await fleet.run(0);
    expect(fleet.events("schedule.fired").map(({ schedule }) => schedule)).toEqual(["busy", "other"]);
  });

  test("of a disabled cron is reported once, and not made up when it is enabled again", async () => {
    const fleet = await fleetAt("2027-01-04T09:30Z", cron("s", "0 * * * *"));
    await fleet.switch(false);
    await fleet.run(2 * HOUR);
    await fleet.restart();
    await fleet.run(HOUR);
    await fleet.switch(true);
    await fleet.run(HOUR);
    expect(fleet.events("schedule.skipped")).toMatchObject([{ reason: "disabled" }]);
    expect(fleet.runs()).toEqual(["01-04 13:00"]);
  });
});
