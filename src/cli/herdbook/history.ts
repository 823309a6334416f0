import { describedEntry, entryJson } from "../../audit/history/describe.js";
import type { TimelineQuery } from "../../audit/history/query.js";
import { Timeline } from "../../audit/history/timeline.js";
import type { Entry } from "../../audit/ledgers.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { JobNotFoundError } from "../../errors/fleet.js";
import type { ReadContext } from "../../operations/context.js";
import { DEFAULT_EVENTS, timelineQueryOf } from "../../operations/history.js";
import { jsonLine, note, writeEach } from "../shared/terminal.js";
import { timeOf } from "../shared/time-option.js";
import { world } from "../shared/world.js";
import { auditContext } from "./support/audit-context.js";
import { followAnyDispatch } from "./support/follow-timeline.js";
import type { AuditOptions } from "./support/open-ledgers.js";
import { entryLine } from "./text/entry-view.js";

interface HistoryOptions extends AuditOptions {
  agent?: string;
  job?: string;
  workspace?: string;
  owner?: string;
  event?: string;
  type?: string[];
  since?: string;
  until?: string;
  lines?: number;
  all?: boolean;
  follow?: boolean;
}

export async function history(options: HistoryOptions, agentName?: string): Promise<void> {
  const context = await auditContext(options, "history");
  const ledgers = await context.ledgers();
  const query = await queryOf(context, options, agentName);
  const timeline = new Timeline(ledgers, query);
  const isBounded = options.all || (options.since ?? options.job ?? options.event) !== undefined;
  const count = options.lines ?? (isBounded ? undefined : DEFAULT_EVENTS);

  if (!ledgers.fleet && !world.fixture && process.stderr.isTTY)
    note("No herdctl.yaml is in or above this folder, so no fleet's events are shown. --config names one.");

  let shown = 0;
  function* texts(entries: Iterable<Entry>): Generator<string> {
    for (const entry of entries) {
      shown++;
      yield options.json ? jsonLine(entryJson(entry)) : entryLine(describedEntry(entry));
    }
  }
  const most = count === undefined ? undefined : (options.lines ?? count + 1);
  const last = most === undefined ? undefined : timeline.newestFirst().take(most).toArray();
  if (last && last.length > DEFAULT_EVENTS && options.lines === undefined) {
    note(`The last ${DEFAULT_EVENTS} events follow. For earlier ones, add --since 12h, --lines or --all.`);
  }
  if (!(await writeEach(texts(last?.slice(0, count).reverse() ?? timeline.oldestFirst())))) return;

  if (options.follow && !world.fixture) {
    process.once("SIGINT", () => process.exit(0));
    const batches = options.dispatchState ? timeline.follow() : followAnyDispatch(ledgers, query, timeline);
    for await (const entries of batches) if (!(await writeEach(texts(entries)))) return;
  }
  if (shown > 0 || count === 0) return;
  if (query.job !== undefined && !new Timeline(ledgers, { job: query.job }).newestFirst().some(Boolean))
    throw new JobNotFoundError(query.job);
  if (!options.json)
    note(
      Object.values(query).some((value) => value !== undefined) ? "No events match." : "Nothing has been recorded yet.",
    );
}

function queryOf(context: ReadContext, options: HistoryOptions, agentName?: string): Promise<TimelineQuery> {
  const { job, owner, event, workspace, type, since, until, agent = agentName } = options;
  if (agent !== (agentName ?? agent)) throw new InvalidArgumentError("Name one agent.");
  const sinceMs = since === undefined ? undefined : timeOf("--since", since);
  const untilMs = until === undefined ? undefined : timeOf("--until", until, { through: true });
  if (sinceMs !== undefined && untilMs !== undefined && sinceMs > untilMs)
    throw new InvalidArgumentError("--since is later than --until.");
  const types = type?.flatMap((list) => list.split(","));
  return timelineQueryOf(context, { agent, jobId: job, eventId: event, owner, workspace, types, sinceMs, untilMs });
}
