import { asText } from "../adapters/json-lines.js";
import { describeEntry, gravityOf } from "../audit/history/describe.js";
import { spellingsOf, typesNamed } from "../audit/history/filters.js";
import { Timeline } from "../audit/history/timeline.js";
import type { Entry } from "../audit/ledgers.js";
import { lastFailureOf, overviewOf } from "../audit/overview/overview.js";
import type { Vantage } from "../audit/overview/vantage.js";
import { firstRecordedAt, fleetFrom, surveyFrom } from "../audit/overview/vantage.js";
import { why } from "../audit/why/why.js";
import { parseInstant } from "../audit/wording.js";
import { addressOfWebhook } from "../commands/webhooks.js";
import { recordOf, submittedIds } from "../dispatch/record.js";
import { InvalidArgumentError } from "../errors/base.js";
import type { JobStatus } from "../events/job.js";
import { requireAgent } from "../fleet/agent-names.js";
import { concernsAbout } from "../fleet/concerns.js";
import { take } from "../fleet/jobs/history.js";
import { metadataOf, recordedMetadataOf } from "../fleet/jobs/metadata.js";
import { JOB_STATUSES, observeJob, pageOfJobs } from "../fleet/jobs/queries.js";
import { checkChoice } from "../fleet/manager/arguments.js";
import { pickSession, sessionsAcross } from "../fleet/sessions/lookup.js";
import { Sessions } from "../fleet/sessions/sessions.js";
import { agentInfoOf } from "../fleet/status.js";
import { usageReport } from "../fleet/usage.js";
import { leaseView, statusView } from "../occupancy/views.js";
import { waitingFor } from "../projections/inbox.js";
import type { Site } from "./site.js";
import { requireFleet } from "./site.js";

export type Query = Partial<Record<string, string>>;

const HOUR_MS = 3_600_000;
const MOST_ROWS = 2000;
const MOST_MESSAGES = 500;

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

  async agent(vantage: Vantage, { name = "" }: Query) {
    const { outline, observation, status } = await fleetFrom(vantage);
    const [qualifiedName, own] = requireAgent(outline.agents, name);
    const { state } = observation;
    const agent = agentInfoOf(state, qualifiedName, own, vantage.host.clock.now());
    const concerns = concernsAbout(qualifiedName, status.concerns);
    const isRunning = status.scheduler.status === "running";
    const webhooks = own.schedules
      .filter(({ type }) => type === "webhook")
      .map(({ name: schedule }) => ({
        schedule,
        waiting: waitingFor(state, qualifiedName, schedule).length,
        ...(isRunning && state.supervisor
          ? addressOfWebhook(state.supervisor, qualifiedName, schedule)
          : { url: undefined, fault: "Nothing is received while the fleet is stopped" }),
      }));
    return { agent, concerns, isRunning, webhooks, failure: lastFailureOf(state, qualifiedName) };
  },

  async jobs({ fleet }: Vantage, { agent, status, limit }: Query) {
    if (!fleet) return { jobs: [], hasMore: false };
    const filter = {
      agent,
      status: status === undefined ? undefined : checkChoice("status", status as JobStatus, JOB_STATUSES),
    };
    const { jobs, nextCursor } = await pageOfJobs(fleet, { ...filter, limit: countOf(limit, 50) });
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
    const kinds = ["job", "lease", "event", "schedule"] as const;
    const question = {
      id,
      kind: kind === undefined ? kind : checkChoice("kind", kind as "job", kinds),
      outline: vantage.outline,
    };
    const { summary, causes } = await why(vantage, question);
    return { summary, causes: causes.map(entryView) };
  },

  async sessions({ isPast, host }: Vantage, { agent = "" }: Query, { fixture, readFleet }: Site) {
    const found = fixture
      ? (fixture.sessions ?? []).filter(({ session }) => session.agentName === agent)
      : await readFleet(async (fleet) =>
          fleet.loaded.agents.has(agent) ? sessionsAcross(fleet, new Sessions(fleet), agent, 50) : [],
        );
    return found
      .map(({ session }) => session)
      .filter(({ lastModified }) => !isPast || Date.parse(lastModified) <= host.clock.now());
  },

  async session({ isPast, host }: Vantage, { agent = "", id = "" }: Query, { fixture, readFleet }: Site) {
    const { session, messages } = fixture
      ? pickSession(fixture.sessions ?? [], id)
      : await readFleet(async (fleet) => {
          const sessions = new Sessions(fleet);
          const picked = pickSession(sessionsAcross(fleet, sessions, agent), id);
          return { session: picked.session, messages: sessions.messages(picked.agent, picked.session.sessionId) };
        });
    const said = messages.filter(({ timestamp = "" }) => !isPast || !(Date.parse(timestamp) > host.clock.now()));
    return { session, messages: said.slice(-MOST_MESSAGES), earlier: Math.max(0, said.length - MOST_MESSAGES) };
  },

  async workspaces(vantage: Vantage) {
    const seen = surveyFrom(vantage);
    const { workspaces, stalled_workflows: stalled } = statusView(seen, false);
    return { workspaces, stalled, stale: seen.stale.map((lease) => leaseView(lease, false)), faults: seen.faults };
  },

  async dispatch({ dispatch }: Vantage, { id, limit }: Query) {
    const [state, count] = [dispatch.ledger.read(), countOf(limit, 50)];
    const recent = id === undefined ? take(submittedIds(dispatch), count + 1) : [dispatch.require(id).eventId];
    const unfinished = id === undefined ? [...state.deliveries.keys()].reverse() : [];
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
export type EntryView = ReturnType<typeof entryView>;

export function entryView(entry: Entry) {
  const { ledger, commit, event } = entry;
  const { jobId, eventId, agent } = event as { jobId?: string; eventId?: string; agent?: unknown };
  const about = { jobId, eventId, agent: asText(agent) };
  return {
    ledger,
    seq: commit.seq,
    at: commit.at,
    type: event.type,
    text: describeEntry(entry),
    gravity: gravityOf(entry),
    ...about,
  };
}

export function instantOf(name: string, given: string): number {
  const ms = parseInstant(given);
  if (ms === undefined) throw new InvalidArgumentError(`${name} must be a time such as 2027-01-05T03:15:00Z.`);
  return ms;
}

function countOf(given: string | undefined, otherwise: number, most = MOST_ROWS): number {
  if (given === undefined) return otherwise;
  if (/^[1-9]\d*$/.test(given)) return Math.min(Number(given), most);
  throw new InvalidArgumentError(`"${given}" is not a whole number of 1 or more.`);
}
