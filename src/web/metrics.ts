import { eachLedger } from "../audit/ledgers.js";
import { attentionOf } from "../audit/overview/attention.js";
import type { OverviewContext } from "../audit/overview/context.js";
import { fleetIn, surveyIn } from "../audit/overview/context.js";
import type { AgentInfo } from "../audit/status/status.js";
import { listWorkers } from "../cluster/roster.js";
import type { AgentState } from "../projections/fleet-state.js";

type Sample = [value: number | boolean | undefined, labels?: Record<string, string>];

/** In Prometheus's text format, version 0.0.4. */
export async function metricsOf(context: OverviewContext): Promise<string> {
  const view = await fleetIn(context);
  const [agents, status, seen, { state }] = [view.agents(), view.status(), surveyIn(context), view];
  const attention = attentionOf(context, view, agents, seen);
  const seconds = (at?: string | null) => (at ? Date.parse(at) / 1000 : undefined);
  const byAgent = (sample: (info: AgentInfo, known?: AgentState) => Sample[0]) =>
    agents.map((info): Sample => [sample(info, state.agents.get(info.qualifiedName)), { agent: info.qualifiedName }]);
  const ofBudgets = (key: "limitUsd" | "spentUsd"): Sample[] => [
    [status.budget?.[key], { agent: "" }],
    ...byAgent(({ budget }) => budget?.[key]),
  ];
  const ends = agents.flatMap(({ qualifiedName: agent }) =>
    (["completed", "failed", "cancelled"] as const).map(
      (status): Sample => [state.agents.get(agent)?.totals?.[status] ?? 0, { agent, status }],
    ),
  );
  const schedules = agents.flatMap((info) => info.schedules);
  const kinds = [...new Set(attention.map(({ kind }) => kind))];
  return [
    family("supervisor_up", "Whether a supervisor is running", [[view.isRunning]]),
    family(
      "attention",
      "Things that need a person, by kind",
      kinds.map((kind) => [attention.filter((each) => each.kind === kind).length, { kind }]),
    ),
    family(
      "jobs_running",
      "Jobs that are running",
      byAgent(({ runningCount }) => runningCount),
    ),
    family(
      "jobs_queued",
      "Jobs that wait for a worker",
      byAgent(({ queuedCount }) => queuedCount),
    ),
    family("jobs_total", "Jobs that have ended", ends),
    family(
      "cost_usd_total",
      "What ended jobs have cost",
      byAgent((_, known) => known?.totals?.costUsd ?? 0),
    ),
    family(
      "last_job_end_timestamp_seconds",
      "When the last job ended",
      byAgent((_, known) => seconds(known?.lastEnd?.endedAt)),
    ),
    family(
      "next_run_timestamp_seconds",
      "When a schedule is next due",
      schedules.map(({ agentName: agent, name: schedule, nextRunAt }) => [seconds(nextRunAt), { agent, schedule }]),
    ),
    family("budget_limit_usd", "A daily budget. With no agent, the fleet's", ofBudgets("limitUsd")),
    family("budget_spent_usd", "What has been spent of it today", ofBudgets("spentUsd")),
    family(
      "worker_up",
      "Whether a worker is heard from",
      (context.fleet ? listWorkers(context.fleet) : []).map(({ name, status }) => [
        status === "online" || status === "draining",
        { worker: name },
      ]),
    ),
    family("leases", "Live workspace leases on this machine", [[seen.live.length]]),
    family("dispatch_unfinished", "Dispatch events that have not finished", [
      [context.dispatch.ledger.read().unfinished.size],
    ]),
    family(
      "commits_total",
      "Commits in each ledger",
      eachLedger(context).map(([ledger, { head }]) => [head.seq, { ledger }]),
    ),
  ].join("");
}

function family(shortName: string, help: string, samples: Sample[]): string {
  const name = `herdbook_${shortName}`;
  const lines = samples.flatMap(([value, labels = {}]) => {
    const pairs = Object.entries(labels).map(
      ([key, text]) => `${key}="${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`,
    );
    return value === undefined ? [] : `${name}${pairs.length > 0 ? `{${pairs.join()}}` : ""} ${Number(value)}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith("_total") ? "counter" : "gauge"}\n${lines.join("")}`;
}
