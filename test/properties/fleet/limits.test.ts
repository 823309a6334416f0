import { expect, test } from "vitest";
import { Books } from "./model/books.js";
import { forAllFleets } from "./model/play.js";

const ROUNDING_USD = 1e-4;

/** Calls `check` for each request to start, with the books as they stood just before it. */
const forAllAttempts = (check) =>
  forAllFleets(({ attempts, events, runs }) => {
    const books = new Books(runs);
    let entered = 0;
    for (const attempt of attempts) {
      for (; entered < attempt.eventCount; entered++) books.enter(events[entered]);
      if (books.outlines.get(attempt.job.agent)) check(attempt, books, events[entered]);
      else expect(attempt.isStarted, "a job of an agent that was removed").toBeFalsy();
    }
  });

const isItemHeld = ({ workItems }, { running }) =>
  workItems !== undefined && running.some((other) => other.workItems?.[0].id === workItems[0].id);

test("a job starts only in a free slot, unless its caller asked to bypass the limit, which is then on record", () =>
  forAllAttempts(({ request, job, isStarted }, books, firstEvent) => {
    if (!isStarted) return;
    const isOverLimit = books.freeSlotsOf(job.agent) <= 0;
    expect(isOverLimit && !request.bypassLimit).toBe(false);
    if (request.kind === "manual") expect(firstEvent.bypassedLimit ?? false).toBe(isOverLimit);
  }));

test("a job is never allowed more than is really left of the day's budgets", () =>
  forAllAttempts(({ job, now, isStarted }, books) => {
    const leftUsd = books.leftUsdOf(job.agent, now, "spentUsd");
    if (isStarted && Number.isFinite(leftUsd)) expect(job.budget.capUsd).toBeLessThan(leftUsd + ROUNDING_USD);
  }));

test("no two running jobs hold one item", () =>
  forAllAttempts(({ job, isStarted }, books) => {
    if (isStarted) expect(isItemHeld(job, books)).toBe(false);
  }));

test("a trigger, or a further item of a work source, is turned away only for want of a slot, money or the item", () =>
  forAllAttempts(({ request, job, now, isStarted }, books) => {
    const isFurtherItem = request.kind === "schedule" && !request.occurrence;
    if (isStarted || !(request.kind === "manual" || isFurtherItem)) return;
    const hasSlot = books.freeSlotsOf(job.agent) > 0 || request.bypassLimit === true;
    const neededUsd = books.outlines.get(job.agent).perJobUsd ?? 0;
    const hasMoney = books.leftUsdOf(job.agent, now, "mostUsd") > neededUsd + ROUNDING_USD;
    expect(hasSlot && hasMoney && !isItemHeld(job, books)).toBe(false);
  }));
