import * as fc from "fast-check";
import { expect } from "vitest";
import { FleetManagerError } from "../../src/errors/base.js";

/** No decider makes this event, which every ledger can have. */
export const REPAIRED = { type: "ledger.repaired", original: "ledger.old", damagedLines: 1, missingCommits: 0 };

/** Lists of actions, each by its name and as likely as its weight. `seed` decides the rest of an action. */
export function historiesOf(weights, length) {
  const names = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
  const step = fc.noBias(fc.record({ action: fc.constantFrom(...names), seed: fc.nat() }));
  return fc.array(step, { minLength: length / 2, maxLength: length, size: "max" });
}

/** The same histories at every run, for a test of what they reach. */
export const sampleOf = (histories, numRuns) => fc.sample(histories, { seed: 1, numRuns });

export function expectEveryType({ eventTypes }, events) {
  expect([...new Set(events.map(({ type }) => type))].sort()).toEqual([...eventTypes].sort());
}

/** Gives the error with which a decider refuses, and throws any other. */
export function asRefusal(error) {
  if (error instanceof FleetManagerError) return error;
  throw error;
}

export const throughJson = (value) => JSON.parse(JSON.stringify(value));

/** A reader that goes on from a snapshot at every commit must end where one does that never stopped. */
export function expectSnapshotsToKeepAll({ projection }, commits) {
  const unbroken = projection.initial();
  let resumed = projection.initial();
  for (const commit of commits) {
    resumed = projection.restore(throughJson(projection.save(resumed)));
    for (const state of [unbroken, resumed]) for (const event of commit.events) projection.evolve(state, event, commit);
  }
  // Maps are compared as they are, so that a field which `save` leaves out is missed on one side only.
  expect(resumed).toEqual(unbroken);
}
