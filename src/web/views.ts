import { spellingsOf, typesNamed } from "../audit/history/query.js";
import { Timeline } from "../audit/history/timeline.js";
import { firstRecordedAt, surveyIn } from "../audit/overview/context.js";
import { overviewOf } from "../audit/overview/overview.js";
import { usageReport } from "../audit/status/usage.js";
import { SUBJECT_KINDS } from "../audit/why/causes.js";
import { why } from "../audit/why/why.js";
import { take } from "../common/take.js";
import { recordOf, submittedIds } from "../dispatch/record.js";
import { metadataOf, recordedMetadataOf } from "../jobs/metadata.js";
import { JOB_STATUSES, observeJob, pageOfJobs } from "../jobs/queries.js";
import { requireStore } from "../operations/context.js";
import { getAgent } from "../operations/status.js";
import { leaseView, statusView } from "../workspaces/views.js";
import type { Backend, ViewContext } from "./backend.js";
import { entryView } from "./entry-view.js";
import { choiceOf, countOf, instantOf, type Query } from "./query.js";
import { sessionsView, sessionView } from "./session-views.js";

const HOUR_MS = 3_600_000;

/** What each page shows. Each is one call to the services that the command line uses. */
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

  agent: (context: ViewContext, { name = "" }: Query) => getAgent.call(context, { agent: name }),

  async jobs({ fleet }: ViewContext, { agent, status, limit }: Query) {
    if (!fleet) return { jobs: [], hasMore: false };
    const query = { agent, status: choiceOf("status", status, JOB_STATUSES), limit: countOf(limit, 50) };
    const { jobs, nextCursor } = await pageOfJobs(fleet, query);
    return {
      jobs: jobs.map((job) => ({ ...recordedMetadataOf(fleet, job), prompt: null })),
      hasMore: nextCursor !== null,
    };
  },

  async job(context: ViewContext, { id = "" }: Query, { present }: Backend) {
    const store = requireStore(context);
    const job = await observeJob(store, id);
    const { retry, start } = job;
    // Output is read from today's files, whatever the moment.
    const { prunedAt } = context.isPast ? await observeJob(requireStore({ store: present.fleet }), id) : job;
    return {
      job: metadataOf(store, job),
      wait: job.wait,
      workItems: start.workItems,
      willRetry: retry?.type === "retry.planned",
      prunedAt,
    };
  },

  async why(context: ViewContext, { id = "", kind }: Query) {
    const question = { id, kind: choiceOf("kind", kind, SUBJECT_KINDS), outline: context.outline };
    const { summary, causes } = await why(context, question);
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
    const recent = id === undefined ? take(submittedIds(dispatch), count + 1) : [dispatch.require(id).eventId];
    const unfinished = id === undefined ? [...state.unfinished.keys()].reverse() : [];
    const ids = [...new Set([...unfinished, ...recent])];
    return {
      events: ids.slice(0, count).flatMap((eventId) => recordOf(dispatch, state, eventId) ?? []),
      hasMore: ids.length > count,
    };
  },

  async usage(context: ViewContext, { agent, days }: Query) {
    const length = countOf(days, 7, 366);
    const report = await usageReport(requireStore(context), { agent, days: length });
    const { format } = new Intl.DateTimeFormat("sv", { timeZone: report.timezone });
    // A chart has a place for a day with no jobs too. Each is named at midday, since days are not all of one length.
    const middayOf = (index: number) => Date.parse(report.since) + (index * 24 + 12) * HOUR_MS;
    return { ...report, days: Array.from({ length }, (_, index) => format(middayOf(index))) };
  },

  async history(
    context: ViewContext,
    { agent, job, event, owner, workspace, type, since, limit }: Query,
    { fixture }: Backend,
  ) {
    const timeline = new Timeline(context, {
      agent,
      job,
      owner,
      eventId: event,
      workspaces: workspace === undefined ? undefined : spellingsOf(workspace, fixture?.places.cwd),
      types: type === undefined ? undefined : typesNamed(context, type.split(",")),
      sinceMs: since === undefined ? undefined : instantOf("since", since),
    });
    const count = countOf(limit, 100);
    const entries = take(timeline.newestFirst(), count + 1);
    return { entries: entries.slice(0, count).map(entryView), hasMore: entries.length > count };
  },
};

export type Views = { [Name in keyof typeof VIEWS]: Awaited<ReturnType<(typeof VIEWS)[Name]>> };
