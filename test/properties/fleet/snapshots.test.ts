import { expect, test } from "vitest";
import { fleetLedgerKind } from "../../../src/state/fleet-store.js";
import { expectSnapshotsToKeepAll } from "../histories.js";
import { forAllFleets } from "./model/play.js";

test("a snapshot keeps all of the state, at any commit", () =>
  forAllFleets(({ commits }) => expectSnapshotsToKeepAll(fleetLedgerKind, commits), 25));

test("a fold leaves its events as they were written", () =>
  forAllFleets(({ commits, written }) => expect(commits.map(({ events }) => JSON.stringify(events))).toEqual(written)));
