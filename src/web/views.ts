import { spellingsOf, typesNamed } from "../audit/history/query.js";
import { Timeline } from "../audit/history/timeline.js";
import { agentOverviewOf } from "../audit/overview/agent.js";
import { overviewOf } from "../audit/overview/overview.js";
import type { Vantage } from "../audit/overview/vantage.js";
import { firstRecordedAt, surveyFrom } from "../audit/overview/vantage.js";
import { usageReport } from "../audit/status/usage.js";
import { SUBJECT_KINDS } from "../audit/why/causes.js";
import { why } from "../audit/why/why.js";
import { take } from "../common/take.js";
import { recordOf, submittedIds } from "../dispatch/record.js";
import { metadataOf, recordedMetadataOf } from "../jobs/metadata.js";
import { JOB_STATUSES, observeJob, pageOfJobs } from "../jobs/queries.js";
import { leaseView, statusView } from "../workspaces/views.js";
import { entryView } from "./entry-view.js";
import { choiceOf, countOf, instantOf, type Query } from "./query.js";
import { sessionsView, sessionView } from "./session-views.js";
import type { Site } from "./site.js";
import { requireFleet } from "./site.js";

const HOUR_MS = 3_600_000;

/** What each page shows. Each is one call to the services that the command line uses. */
export const VIEWS = {
  async frame(vantage: Vantage, _: Query, { present, fixture }: Site) {
    const outline = vantage.fleet && (await vantage.outline(vantage.fleet));
    const [nowMs, firstAt] = [present.host.clock.now(), firstRecordedAt(present)];
    return {
      name: outline?.name,
      nowMs,
      firstMs: firstAt ? Date.parse(firstAt) : nowMs,
      isFixture: fixture !== undefined,
    };
  },

  overview: (vantage: Vantage, { hours }: Query) => overviewOf(vantage, countOf(hours, 6, 24 * 366) * HOUR_MS),

  agent: (vantage: Vantage, { name = "" }: Query) => agentOverviewOf(vantage, name),

  async jobs({ fleet }: Vantage, { agent, status, limit }: Query) {
    if (!fleet) return { jobs: [], hasMore: false };
    const query = { agent, status: choiceOf("status", status, JOB_STATUSES), limit: countOf(limit, 50) };
    const { jobs, nextCursor } = await pageOfJobs(fleet, query);
    return {
      jobs: jobs.map((job) => ({ ...recordedMetadataOf(fleet, job), prompt: null })),
      hasMore: nextCursor !== null,
    };
  },

  async job(vantage: Vantage, { id = "" }: Query, { present }: Site) {
    const store = requireFleet(vantage);
    const job = await observeJob(store, id);
    const { retry, start } = job;
    // Output is read from today's files, whatever the moment.
    const { prunedAt } = vantage.isPast ? await observeJob(requireFleet(present), id) : job;
    return {
      job: metadataOf(store, job),
      wait: job.wait,
      workItems: start.workItems,
      willRetry: retry?.type === "retry.planned",
      prunedAt,
    };
  },

  async why(vantage: Vantage, { id = "", kind }: Query) {
    const question = { id, kind: choiceOf("kind", kind, SUBJECT_KINDS), outline: vantage.outline };
    const { summary, causes } = await why(vantage, question);
    return { summary, causes: causes.map(entryView) };
  },

  sessions: sessionsView,

  session: sessionView,

  async workspaces(vantage: Vantage) {
    const seen = surveyFrom(vantage);
    const { workspaces, stalled_workflows: stalled } = statusView(seen, false);
    return { workspaces, stalled, stale: seen.stale.map((lease) => leaseView(lease, false)), faults: seen.faults };
  },

  async dispatch({ dispatch }: Vantage, { id, limit }: Query) {
    const [state, count] = [dispatch.ledger.read(), countOf(limit, 50)];
    const recent = id === undefined ? take(submittedIds(dispatch), count + 1) : [dispatch.require(id).eventId];
    const unfinished = id === undefined ? [...state.unfinished.keys()].reverse() : [];
    const ids = [...new Set([...unfinished, ...recent])];
    return {
      events: ids.slice(0, count).flatMap((eventId) => recordOf(dispatch, state, eventId) ?? []),
      hasMore: ids.length > count,
    };
  },

  async usage(vantage: Vantage, { agent, days }: Query) {
    const length = countOf(days, 7, 366);
    const report = await usageReport(requireFleet(vantage), { agent, days: length });
    const { format } = new Intl.DateTimeFormat("sv", { timeZone: report.timezone });
    // A chart has a place for a day with no jobs too. Each is named at midday, since days are not all of one length.
    const middayOf = (index: number) => Date.parse(report.since) + (index * 24 + 12) * HOUR_MS;
    return { ...report, days: Array.from({ length }, (_, index) => format(middayOf(index))) };
  },

  async history(
    vantage: Vantage,
    { agent, job, event, owner, workspace, type, since, limit }: Query,
    { fixture }: Site,
  ) {
    const timeline = new Timeline(vantage, {
      agent,
      job,
      owner,
      eventId: event,
      workspaces: workspace === undefined ? undefined : spellingsOf(workspace, fixture?.places.cwd),
      types: type === undefined ? undefined : typesNamed(vantage, type.split(",")),
      sinceMs: since === undefined ? undefined : instantOf("since", since),
    });
    const count = countOf(limit, 100);
    const entries = take(timeline.newestFirst(), count + 1);
    return { entries: entries.slice(0, count).map(entryView), hasMore: entries.length > count };
  },
};

export type Views = { [Name in keyof typeof VIEWS]: Awaited<ReturnType<(typeof VIEWS)[Name]>> };
