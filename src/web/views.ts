import { firstRecordedAt, surveyIn } from "../audit/overview/context.js";
import { overviewOf } from "../audit/overview/overview.js";
import type { Explanation } from "../audit/why/causes.js";
import { recordOf, submittedIds } from "../dispatch/record.js";
import type { JobStatus } from "../events/job.js";
import { OPERATIONS } from "../operations/index.js";
import { leaseView, statusView } from "../workspaces/views.js";
import type { Backend, ViewContext } from "./backend.js";
import { viewContext } from "./backend.js";
import { entryView } from "./entry-view.js";
import { countOf, type Query } from "./query.js";
import { sessionsView, sessionView } from "./session-views.js";

const HOUR_MS = 3_600_000;

/** What each page shows. The operations check their own input, so text from a query is only cast. */
export const VIEWS = {
  async frame(context: ViewContext, _: Query, { present, fixture }: Backend) {
    const outline = await context.outline();
    const [nowMs, firstAt] = [present.host.clock.now(), firstRecordedAt(present)];
    return {
      name: outline.name,
      nowMs,
      firstMs: firstAt ? Date.parse(firstAt) : nowMs,
      isFixture: fixture !== undefined,
    };
  },

  overview: (context: ViewContext, { hours }: Query) => overviewOf(context, countOf(hours, 6, 24 * 366) * HOUR_MS),

  agent: (context: ViewContext, { name = "" }: Query) => OPERATIONS.getAgent.call(context, { agent: name }),

  async jobs(context: ViewContext, { agent, status, limit }: Query) {
    const input = { agent, status: status as JobStatus | undefined, limit: countOf(limit, 50), brief: true };
    const { jobs, nextCursor } = await OPERATIONS.listJobs.call(context, input);
    return { jobs, hasMore: nextCursor !== null };
  },

  async job(context: ViewContext, { id: jobId = "" }: Query, { present, fixture }: Backend) {
    const report = await OPERATIONS.getJob.call(context, { jobId });
    // Output is always read from the current files, even for a past moment.
    const { prunedAt } = context.isPast
      ? await OPERATIONS.getJob.call(viewContext(present, fixture), { jobId })
      : report;
    const { job, phase, wait, workItems, retry } = report;
    return { job, phase, wait, workItems, willRetry: retry?.status === "planned", prunedAt };
  },

  async why(context: ViewContext, { id = "", kind }: Query) {
    const { summary, causes } = await OPERATIONS.explain.call(context, { id, kind: kind as Explanation["kind"] });
    return { summary, causes: causes.map(entryView) };
  },

  sessions: sessionsView,

  session: sessionView,

  async workspaces(context: ViewContext) {
    const seen = surveyIn(context);
    const { workspaces, stalled_workflows: stalled } = statusView(seen, false);
    return { workspaces, stalled, stale: seen.stale.map((lease) => leaseView(lease, false)), faults: seen.faults };
  },

  async dispatch({ dispatch }: ViewContext, { id, limit }: Query) {
    const [state, count] = [dispatch.ledger.read(), countOf(limit, 50)];
    const recent = id === undefined ? [...submittedIds(dispatch).take(count + 1)] : [dispatch.require(id).eventId];
    const unfinished = id === undefined ? [...state.unfinished.keys()].reverse() : [];
    const ids = [...new Set([...unfinished, ...recent])];
    return {
      events: ids.slice(0, count).flatMap((eventId) => recordOf(dispatch, state, eventId) ?? []),
      hasMore: ids.length > count,
    };
  },

  async usage(context: ViewContext, { agent, days }: Query) {
    const length = countOf(days, 7, 366);
    const report = await OPERATIONS.getUsage.call(context, { agent, days: length });
    const { format } = new Intl.DateTimeFormat("sv", { timeZone: report.timezone });
    // The chart also needs the days with no jobs. Each is formatted at midday, since days can differ in length.
    const middayOf = (index: number) => Date.parse(report.since) + (index * 24 + 12) * HOUR_MS;
    return { ...report, days: Array.from({ length }, (_, index) => format(middayOf(index))) };
  },

  async history(context: ViewContext, { agent, job, event, owner, workspace, type, since, limit }: Query) {
    const filter = { agent, jobId: job, eventId: event, owner, workspace, types: type?.split(","), since };
    const { events, hasMore } = await OPERATIONS.getHistory.call(context, { ...filter, limit: countOf(limit, 100) });
    return { entries: events.map(entryView), hasMore };
  },
};

export type Views = { [Name in keyof typeof VIEWS]: Awaited<ReturnType<(typeof VIEWS)[Name]>> };
