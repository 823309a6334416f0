import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fleetProjection } from "../../src/projections/fleet.js";
import { evolveJob } from "../../src/projections/job.js";
import { commitsOf, fold, HOUR, histories } from "../support/fleet-model.js";

const saved = (state) => JSON.parse(JSON.stringify(fleetProjection.save(state)));
const eventsOf = (commits, type) => commits.flatMap(({ events }) => events).filter((event) => event.type === type);
const forAllHistories = (check) =>
  fc.assert(
    fc.property(histories, (history) => check(commitsOf(history))),
    { numRuns: 200 },
  );

test("the generated histories reach every situation that the properties are about", async () => {
  const events = (await fc.sample(histories, { numRuns: 50 })).flatMap((history) =>
    commitsOf(history).commits.flatMap(({ events }) => events),
  );
  const kinds = new Set(
    events.flatMap(({ type, reason, bypassedLimit }) => [type, reason, bypassedLimit && "bypassed"]),
  );
  const wanted = [
    "schedule.fired",
    "schedule.dropped",
    "clock_stepped_back",
    "max_concurrent",
    "already_running",
    "bypassed",
    "job.adopted",
    "lost",
  ];
  expect([...kinds]).toEqual(expect.arrayContaining(wanted));
});

test("a fold is deterministic, and leaves its events as they were", async () => {
  await forAllHistories(({ commits }) => {
    const pristine = structuredClone(commits);
    expect(saved(fold(commits))).toEqual(saved(fold(structuredClone(commits))));
    expect(commits).toEqual(pristine);
  });
});

test("a snapshot plus the tail equals the full fold, at any cut", async () => {
  await fc.assert(
    fc.property(histories, (history) => {
      const { commits } = commitsOf(history);
      const whole = saved(fold(commits));
      for (let cut = 0; cut <= commits.length; cut++) {
        const restored = fleetProjection.restore(saved(fold(commits.slice(0, cut))));
        expect(saved(fold(commits.slice(cut), restored))).toEqual(whole);
      }
    }),
    { numRuns: 60 },
  );
});

test("a job ends at most once, and nothing moves it from its end", async () => {
  await forAllHistories(({ commits }) => {
    const jobs = new Map();
    const history = commits.flatMap((commit) =>
      commit.events.filter(({ type }) => type.startsWith("job.")).map((event) => ({ event, commit })),
    );
    for (const { event, commit } of history) {
      expect(jobs.get(event.jobId)?.end).toBeUndefined();
      jobs.set(event.jobId, evolveJob(jobs.get(event.jobId), event, commit));
    }
    for (const { event, commit } of history) {
      const job = jobs.get(event.jobId);
      if (job.end) expect(evolveJob(job, event, commit)).toBe(job);
    }
  });
});

test("running jobs never exceed the limit, but for those that bypassed it", async () => {
  await forAllHistories(({ commits, limits }) => {
    const running = new Map();
    for (const event of commits.flatMap(({ events }) => events)) {
      if (event.type === "job.ended") running.delete(event.jobId);
      if (event.type !== "job.started") continue;
      running.set(event.jobId, event.agent);
      const count = [...running.values()].filter((agent) => agent === event.agent).length;
      expect(count > limits[event.agent]).toBe(event.bypassedLimit === true);
      if (event.bypassedLimit) expect(event.trigger).toBe("manual");
    }
  });
});

test("no occurrence fires twice, whatever the clock does", async () => {
  await forAllHistories(({ commits }) => {
    // An interval that is re-armed after the clock steps back begins a new series, which may meet an old instant.
    let series = 0;
    const keys = commits.flatMap(({ events }) =>
      events.flatMap(({ type, agent, schedule, dueAt }) => {
        if (schedule === "tick" && (type === "schedule.armed" || type === "schedule.enabled")) series++;
        return type === "schedule.fired" ? `${agent}/${schedule}@${dueAt}#${schedule === "tick" ? series : ""}` : [];
      }),
    );
    expect(keys).toEqual([...new Set(keys)]);
  });
});

test("a spent occurrence stays spent when the clock steps back to where it was worked out", () => {
  const [check, endAll] = [{ type: "check" }, { type: "endAll" }];
  const hours = (count) => ({ type: "time", ms: count * HOUR });
  const late = [0, 1, 2].map((pick) => ({ type: "fireAgain", pick, who: 1 }));
  const { commits } = commitsOf([check, endAll, hours(1), check, endAll, hours(-1), check, ...late]);
  const slots = eventsOf(commits, "schedule.fired").filter(({ schedule }) => schedule === "skips");
  expect(slots.map(({ dueAt }) => dueAt)).toEqual(["2027-11-07T04:00:00.000Z"]);
});

test("every firing starts its job in the same commit, and a disabled schedule never fires", async () => {
  await forAllHistories(({ commits }) => {
    const disabled = new Set();
    for (const commit of commits) {
      for (const { agent, schedule } of eventsOf([commit], "schedule.disabled")) disabled.add(`${agent}/${schedule}`);
      for (const { agent, schedule } of eventsOf([commit], "schedule.enabled")) disabled.delete(`${agent}/${schedule}`);
      for (const { agent, schedule, jobId } of eventsOf([commit], "schedule.fired")) {
        expect(disabled.has(`${agent}/${schedule}`)).toBe(false);
        expect(eventsOf([commit], "job.started")).toMatchObject([{ jobId, agent, schedule }]);
      }
    }
  });
});
