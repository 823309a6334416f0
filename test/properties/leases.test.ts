import * as fc from "fast-check";
import { expect, test } from "vitest";
import { claimLease, endLease, releaseLease, sweepLeases } from "../../src/commands/leases.js";
import { claimsEvent } from "../../src/events/claims.js";
import { actorsOf, lanesOf } from "../../src/projections/actors.js";
import { leaseProjection, liveLeases } from "../../src/projections/leases.js";
import { occupanciesOf, occupantsOf } from "../../src/projections/occupancy.js";
import { claimsLedgerKind } from "../../src/workspaces/claims.js";
import { processNumber } from "../support/fleet-model.js";
import { asRefusal, expectEveryType, expectSnapshotsToKeepAll, REPAIRED, sampleOf } from "./histories.js";

const WORKSPACES = [
  { path: "/code", isRepository: false },
  { path: "/code/repo", isRepository: true },
  { path: "/code/repo2", isRepository: true },
  { path: "/code/repo/tree", isRepository: true, worktree: "/code/repo/tree" },
  { path: "/code/repo/submodule", isRepository: true },
];
// Written out, so that the test does not lean on the rule that it checks.
const OVERLAPS = ["0-1", "0-2", "0-3", "0-4", "1-4"];
const overlap = (a, b) => {
  const pair = [a, b].map(({ path }) => WORKSPACES.findIndex((known) => known.path === path)).sort();
  return pair[0] === pair[1] || OVERLAPS.includes(pair.join("-"));
};

const RUN = { supervisor: processNumber(1), program: "make" };

const owner = fc.nat(2);
const workspace = fc.constantFrom(...WORKSPACES);
const step = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields });
const histories = fc.array(
  fc.oneof(
    step("claim", { owner, workspace, ttl: fc.integer({ min: 1, max: 30 }), steal: fc.nat(5).map((n) => n === 0) }),
    step("run", { owner, group: owner, workspace }),
    step("release", { owner, workspace, pick: fc.option(fc.nat(3), { nil: undefined, freq: 2 }) }),
    step("die", { pick: fc.nat(3) }),
    step("end", { pick: fc.nat(3) }),
    step("time", { ms: fc.nat(20) }),
    step("time", { ms: fc.integer({ min: -20, max: -1 }) }),
    step("sweep"),
    step("repair"),
  ),
  { minLength: 20, maxLength: 80 },
);

/** Gives each step with its verdict and the leases around it. */
function play(history, names = ["a", "b", "c"]) {
  const state = leaseProjection.initial();
  const deadHolders = new Set();
  const evidence = { now: 0, isHolderDead: ({ leaseId }) => deadHolders.has(leaseId) };
  const ids = [];
  const newId = () => `l${ids.push(`l${ids.length + 1}`)}`;
  const recent = (pick) => ids.at(-1 - pick) ?? "none";
  const decisions = {
    claim: ({ owner, workspace, ttl, steal }) =>
      claimLease(
        state,
        {
          leaseId: newId(),
          workspace,
          owner: names[owner],
          party: names[owner],
          expiresAt: new Date(evidence.now + ttl).toISOString(),
        },
        evidence,
        steal,
      ),
    run: ({ owner, group, workspace }) =>
      claimLease(
        state,
        {
          leaseId: newId(),
          workspace,
          owner: names[owner],
          party: names[group],
          holder: processNumber(ids.length),
          run: RUN,
        },
        evidence,
      ),
    release: ({ owner, workspace, pick }) =>
      releaseLease(
        state,
        { path: workspace.path, owner: names[owner], leaseId: pick === undefined ? undefined : recent(pick) },
        (lease) => lease.holder && !evidence.isHolderDead(lease),
      ),
    die: ({ pick }) => void deadHolders.add(recent(pick)),
    end: ({ pick }) => endLease(state, recent(pick)),
    time: ({ ms }) => void Object.assign(evidence, { now: evidence.now + ms }),
    sweep: () => sweepLeases(state, evidence),
    repair: () => [REPAIRED],
  };
  return history.map((action) => {
    const before = liveLeases(state, evidence);
    let events = [];
    let refusal: string | undefined;
    try {
      events = decisions[action.type](action) ?? [];
    } catch (error) {
      refusal = asRefusal(error).code;
    }
    for (const event of events) leaseProjection.evolve(state, claimsEvent.parse(event), { seq: 1, at: "" });
    const live = liveLeases(state, evidence);
    const named = action.pick === undefined ? undefined : recent(action.pick);
    return { action, named, events, refusal, before, live, nextSweep: sweepLeases(state, evidence) };
  });
}

const holds = (check) => fc.assert(fc.property(histories, (history) => play(history).forEach(check)));

test("the histories have every type of event, and every reason for a release", async () => {
  const events = (await sampleOf(histories, 50)).flatMap((history) => play(history).flatMap((step) => step.events));
  expectEveryType(claimsLedgerKind, events);
  const reasons = new Set(events.flatMap(({ reason }) => reason ?? []));
  expect(reasons).toEqual(new Set(["released", "ended", "swept", "replaced", "stolen"]));
});

test("a snapshot keeps all of the state, at any commit", () =>
  fc.assert(
    fc.property(histories, (history) => {
      const commits = play(history).map(({ events }) => ({ at: "", events }));
      expectSnapshotsToKeepAll(claimsLedgerKind, commits);
    }),
  ));

test("a repair frees no lease", () =>
  holds(({ action, before, live }) => {
    if (action.type === "repair") expect(live).toEqual(before);
  }));

test("at most one party has a live lease on overlapping workspaces, even after the clock steps back", () =>
  holds(({ live }) => {
    const rivals = live.filter((a) => live.some((b) => a.party !== b.party && overlap(a.workspace, b.workspace)));
    expect(rivals).toEqual([]);
  }));

test("a claim is refused only if another party has a live lease that overlaps", () =>
  holds(({ action, refusal, before }) => {
    if (action.type !== "claim") return;
    const isBlocked = before.some(
      ({ party, workspace }) => party !== "abc"[action.owner] && overlap(workspace, action.workspace),
    );
    expect(refusal !== undefined).toBe(isBlocked && !action.steal);
  }));

test("a sweep touches no live lease, and leaves nothing for a second one", () =>
  holds(({ action, before, live, nextSweep }) => {
    if (action.type === "sweep") expect([live, nextSweep]).toEqual([before, []]);
  }));

test("a release or an end frees only the lease that it names, and never another owner's", () =>
  holds(({ action, named, before, live }) => {
    if (action.type !== "release" && action.type !== "end") return;
    for (const freed of before.filter((lease) => !live.includes(lease))) {
      expect(freed.leaseId).toBe(named ?? freed.leaseId);
      if (action.type === "release") expect([freed.owner, freed.holder]).toEqual(["abc"[action.owner], undefined]);
    }
  }));

test("renaming owners changes no verdict", async () => {
  const verdicts = (history, names) =>
    play(history, names).map(({ events, refusal, live }) => {
      const actors = actorsOf([], lanesOf(live), live);
      const caller = { parties: new Set([names[0]]), lineage: [] };
      return {
        refusal,
        events: events.map(({ type, leaseId }) => `${type} ${leaseId}`),
        sites: occupanciesOf(live, actors).map(({ state }) => state),
        blockers: WORKSPACES.map((asked) =>
          occupantsOf(asked, live, actors, caller).leases.map(({ leaseId }) => leaseId),
        ),
      };
    });
  const name = fc.oneof(
    fc.string({ minLength: 1 }),
    fc.constantFrom("__proto__", "A", "a", "l1", "/code", "undefined"),
  );
  const names = fc.uniqueArray(name, { minLength: 3, maxLength: 3 });
  await fc.assert(
    fc.property(histories, names, (history, renamed) => {
      expect(verdicts(history, renamed)).toEqual(verdicts(history, ["a", "b", "c"]));
    }),
  );
});
