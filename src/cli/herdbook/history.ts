import { entryJson } from "../../audit/history/describe.js";
import type { TimelineQuery } from "../../audit/history/query.js";
import { spellingsOf, typesNamed } from "../../audit/history/query.js";
import { Timeline } from "../../audit/history/timeline.js";
import type { Entry, Ledgers } from "../../audit/ledgers.js";
import { take } from "../../common/take.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { JobNotFoundError } from "../../errors/fleet.js";
import { jsonLine, note, writeEach } from "../shared/terminal.js";
import { timeOf } from "../shared/time-option.js";
import { world } from "../shared/world.js";
import { followAnyDispatch } from "./support/follow-timeline.js";
import { knownAgent } from "./support/open.js";
import { type AuditOptions, openLedgers } from "./support/open-ledgers.js";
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

const DEFAULT_LINES = 50;

export async function history(options: HistoryOptions, agentName?: string): Promise<void> {
  const ledgers = await openLedgers(options, "history");
  const query = await queryOf(ledgers, options, agentName);
  const timeline = new Timeline(ledgers, query);
  const isBounded = options.all || (options.since ?? options.job ?? options.event) !== undefined;
  const count = options.lines ?? (isBounded ? undefined : DEFAULT_LINES);

  if (!ledgers.fleet && !world.fixture && process.stderr.isTTY)
    note("No herdctl.yaml is in or above this folder, so no fleet's events are shown. --config names one.");

  let shown = 0;
  function* texts(entries: Iterable<Entry>): Generator<string> {
    for (const entry of entries) {
      shown++;
      yield options.json ? jsonLine(entryJson(entry)) : entryLine(entry);
    }
  }
  const last = count === undefined ? undefined : take(timeline.newestFirst(), options.lines ?? count + 1);
  if (last && last.length > DEFAULT_LINES && options.lines === undefined) {
    note(`The last ${DEFAULT_LINES} events follow. For earlier ones, add --since 12h, --lines or --all.`);
  }
  if (!(await writeEach(texts(last?.slice(0, count).reverse() ?? timeline.oldestFirst())))) return;

  if (options.follow && !world.fixture) {
    process.once("SIGINT", () => process.exit(0));
    const batches = options.dispatchState ? timeline.follow() : followAnyDispatch(ledgers, query, timeline);
    for await (const entries of batches) if (!(await writeEach(texts(entries)))) return;
  }
  if (shown > 0 || count === 0) return;
  if (query.job !== undefined && take(new Timeline(ledgers, { job: query.job }).newestFirst(), 1).length === 0)
    throw new JobNotFoundError(query.job);
  if (!options.json)
    note(
      Object.values(query).some((value) => value !== undefined) ? "No events match." : "Nothing has been recorded yet.",
    );
}

async function queryOf(ledgers: Ledgers, options: HistoryOptions, agentName?: string): Promise<TimelineQuery> {
  const { job, owner, event, workspace, type, since, until, agent = agentName } = options;
  if (agent !== (agentName ?? agent)) throw new InvalidArgumentError("Name one agent.");
  const sinceMs = since === undefined ? undefined : timeOf("--since", since);
  const untilMs = until === undefined ? undefined : timeOf("--until", until, { through: true });
  if (sinceMs !== undefined && untilMs !== undefined && sinceMs > untilMs)
    throw new InvalidArgumentError("--since is later than --until.");
  return {
    job,
    owner,
    eventId: event,
    agent: ledgers.fleet ? await knownAgent(options, ledgers.fleet, agent) : agent,
    workspaces: workspace === undefined ? undefined : spellingsOf(workspace, world.fixture?.places.cwd),
    types:
      type &&
      typesNamed(
        ledgers,
        type.flatMap((list) => list.split(",")),
      ),
    sinceMs,
    untilMs,
  };
}
