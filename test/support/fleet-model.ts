import * as fc from "fast-check";
import { configureFleet } from "../../src/commands/configure.js";
import { changeWatcher, endJob, requestStop, startJob } from "../../src/commands/jobs.js";
import { nextScheduleAction, switchSchedule } from "../../src/commands/schedules.js";
import { startSupervisor } from "../../src/commands/supervisor.js";
import { FleetManagerError } from "../../src/errors/base.js";
import { fleetEvent } from "../../src/events/fleet.js";
import { fleetProjection } from "../../src/projections/fleet.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const processNumber = (pid) => ({ pid, start: "1", boot: "b", namespace: "n" });
export const every = (name, intervalMs, more = {}) => ({
  name,
  type: "interval",
  interval: `${intervalMs}ms`,
  intervalMs,
  enabled: true,
  catchUp: "once",
  ...more,
});
export const cron = (name, pattern, more = {}) => ({
  name,
  type: "cron",
  cron: pattern,
  timezone: "UTC",
  enabled: true,
  catchUp: "once",
  ...more,
});
export const agentWith = (schedules, maxConcurrent = 1) => ({ runtime: "command", maxConcurrent, schedules });

export function fold(commits, state = fleetProjection.initial()) {
  for (const commit of commits) for (const event of commit.events) fleetProjection.evolve(state, event, commit);
  return state;
}

const LIMITS = { a: 1, b: 2 };
const SCHEDULES = {
  a: [every("tick", 10 * MINUTE), cron("quarter", "*/15 * * * *")],
  b: [cron("night", "30 1,2 * * *", { timezone: "America/New_York" }), cron("skips", "0 * * * *", { catchUp: "skip" })],
};

const agent = fc.constantFrom("a", "b");
const who = fc.integer({ min: 1, max: 3 });
const action = (type, fields, weight = 1) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) });

/** Any order of commands by any processes, with late and repeated ones, and a clock that goes both ways. */
export const histories = fc.array(
  fc.oneof(
    action(
      "time",
      { ms: fc.constantFrom(MINUTE, 10 * MINUTE, 15 * MINUTE, HOUR, 9 * HOUR, -20 * MINUTE, -HOUR, -9 * HOUR) },
      5,
    ),
    action("check", {}, 6),
    action("fireAgain", { pick: fc.nat(), who }, 2),
    action("trigger", { agent, who, bypass: fc.integer({ min: 0, max: 5 }).map((n) => n === 0) }, 2),
    action("end", { pick: fc.nat(), who, reason: fc.constantFrom("success", "error", "cancelled", "lost") }, 3),
    action("endAll", {}, 4),
    action("stop", { pick: fc.nat(), graceMs: fc.nat(100) }),
    action("adopt", { pick: fc.nat(), from: who, who }),
    action("switch", { agent, pick: fc.nat(1), on: fc.boolean() }),
    action("restart", { who }),
    action("configure", { without: fc.option(agent) }),
  ),
  { minLength: 30, maxLength: 120 },
);

/** Runs the real commands over a history, and gives the commits that they made. */
export function commitsOf(history) {
  const state = fleetProjection.initial();
  const commits = [];
  const firings = [];
  const jobIds = [];
  let now = Date.parse("2027-11-07T03:00:00Z");
  let watchingSince = now;
  const commit = (decide) => {
    try {
      const events = JSON.parse(JSON.stringify(decide().map((event) => fleetEvent.parse(event))));
      if (events.length === 0) return;
      commits.push({ seq: commits.length + 1, at: new Date(now).toISOString(), events });
      fold(commits.slice(-1), state);
    } catch (error) {
      if (!(error instanceof FleetManagerError)) throw error;
    }
  };
  const start = (request, watcher, facts) => {
    const { agent } = request;
    const jobId = `job-${jobIds.push(`job-${jobIds.length + 1}`)}`;
    const job = { jobId, agent, runtime: "command", cwd: "/", watcher, trigger: "manual", ...facts };
    commit(() => startJob(state, { request, job, ownLimits: { agent: agentWith([], LIMITS[agent]) } }, now));
  };
  const fire = ({ agent, schedule, occurrence }, watcher) =>
    start({ kind: "schedule", agent, schedule, occurrence }, watcher, { trigger: "schedule", schedule });
  const end = (jobId, watcher, reason) =>
    commit(() => endJob(state, { jobId, watcher, outcome: { reason, endedAt: new Date(now).toISOString() } }, now));
  const anyJob = (pick) => jobIds.at(-1 - (pick % 4)) ?? "none";

  const actions = {
    time: ({ ms }) => (now += ms),
    check() {
      for (const [agent, { outline: known }] of state.agents) {
        for (const outline of known?.schedules ?? []) {
          const step = nextScheduleAction(state, agent, outline, { now, watchingSince, steppedBackMs: 0 });
          if (step.action === "record") commit(() => [step.event]);
          if (step.action !== "fire") continue;
          firings.push({ agent, schedule: outline.name, occurrence: step.occurrence() });
          fire(firings.at(-1), state.supervisor.process);
        }
      }
    },
    fireAgain: ({ pick, who }) =>
      firings.length && fire(firings.at(-1 - (pick % Math.min(3, firings.length))), processNumber(who)),
    trigger: ({ agent, who, bypass }) => start({ kind: "manual", agent, bypassLimit: bypass }, processNumber(who)),
    end: ({ pick, who, reason }) => end(anyJob(pick), processNumber(who), reason),
    endAll() {
      for (const [jobId, { watcher }] of [...state.jobs]) end(jobId, watcher, "success");
    },
    stop: ({ pick, graceMs }) =>
      commit(() => requestStop(state, { jobId: anyJob(pick), reason: "cancelled", graceMs })),
    adopt: ({ pick, from, who }) =>
      commit(() => changeWatcher(state, { jobId: anyJob(pick), from: processNumber(from), to: processNumber(who) })),
    switch: ({ agent, pick, on }) => commit(() => switchSchedule(state, agent, SCHEDULES[agent][pick], on)),
    restart({ who }) {
      watchingSince = now;
      commit(() => startSupervisor(state, { process: processNumber(who), checkIntervalMs: 1000, incumbent: "dead" }));
    },
    configure({ without }) {
      const names = ["a", "b"].filter((name) => name !== without);
      const agents = new Map(names.map((name) => [name, agentWith(SCHEDULES[name], LIMITS[name])]));
      commit(() => configureFleet(state, { configPath: "/herdctl.yaml", agents }));
    },
  };
  for (const step of [{ type: "restart", who: 1 }, { type: "configure" }, ...history]) actions[step.type](step);
  return { commits, limits: LIMITS };
}
