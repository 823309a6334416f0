import type { Concern } from "../../audit/status/concerns.js";
import type { AgentInfo, FleetStatus } from "../../audit/status/status.js";
import { agentStatusText, queuedText } from "../../audit/wording.js";
import type { BudgetStanding } from "../../commands/budget.js";
import { inDollars } from "../../commands/budget.js";
import { getAgent, getStatus, listAgents } from "../../operations/status.js";
import { withCronCache } from "../../state/cron-cache.js";
import { duration, fields, plural, relativeTime, table } from "../shared/format.js";
import { colors, oneLine, print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { withConfigOnDisk } from "./support/outline.js";
import { readContext } from "./support/read-context.js";
import { sentence } from "./text/entry-view.js";
import { nextRunText, scheduleTable } from "./text/schedule-view.js";

export async function status(options: FleetOptions, agentName?: string): Promise<void> {
  const context = withConfigOnDisk(await readContext(options, "status", { creates: true }));
  if (agentName !== undefined) {
    const { agent, concerns, isRunning } = await getAgent.callUnchecked(context, { agent: agentName });
    return options.json ? printJson({ agent, concerns }) : printAgent(agent, concerns, isRunning);
  }
  const read = () => getStatus.callUnchecked(context, {});
  const { name, fleet, agents } = await (context.onDisk ? withCronCache(context.store, read) : read());
  if (options.json) return printJson({ fleet: { name, ...fleet }, agents });
  printFleet(name ?? "The fleet", fleet, agents);
}

export async function list(options: FleetOptions): Promise<void> {
  const { agents } = await listAgents.callUnchecked(await readContext(options, "agent list", { creates: true }), {});
  if (options.json) return printJson({ agents });
  const rows = agents.map((agent) => [
    agent.qualifiedName,
    agentStatusText(agent),
    agent.runtime,
    agent.scheduleCount,
    agent.description,
  ]);
  print(
    rows.length > 0
      ? table(["AGENT", "STATUS", "RUNTIME", "SCHEDULES", "DESCRIPTION"], rows)
      : "The fleet has no agents.",
  );
}

function printFleet(name: string, fleet: FleetStatus, agents: AgentInfo[]): void {
  const { counts, scheduler, uptimeSeconds, lastError } = fleet;
  const detail = scheduler.pid ? ` (pid ${scheduler.pid}, up ${duration(Math.max(1, uptimeSeconds ?? 0) * 1000)})` : "";
  const totals = [
    plural(counts.totalAgents, "agent"),
    plural(counts.totalSchedules, "schedule"),
    `${plural(counts.runningJobs, "job")} running${queuedText(counts.queuedJobs ?? 0)}`,
  ];
  print(`${colors.stdout.bold(oneLine(name))} is ${fleet.state}${detail}: ${totals.join(", ")}`);
  if (lastError) print(colors.stdout.red(`${lastError}.`));
  if (fleet.budget) print(`Budget: ${budgetText(fleet.budget)}`);
  if (agents.length > 0) printAgents(agents, scheduler.status === "running");
  printConcerns(fleet.concerns);
}

function printAgents(agents: AgentInfo[], isRunning: boolean): void {
  const rows = agents.map((agent) => {
    const [next] = agent.schedules
      .filter(({ nextRunAt }) => nextRunAt)
      .sort((a, b) => (`${a.nextRunAt}` < `${b.nextRunAt}` ? -1 : 1));
    const jobs = `${agent.runningCount}/${agent.maxConcurrent}${queuedText(agent.queuedCount)}`;
    const lastJob = agent.lastJobEndedAt && `${agent.lastJobStatus} ${relativeTime(agent.lastJobEndedAt)}`;
    return [
      agent.qualifiedName,
      agentStatusText(agent),
      jobs,
      lastJob,
      next && `${nextRunText(next, isRunning)} (${next.name})`,
    ];
  });
  print(`\n${table(["AGENT", "STATUS", "JOBS", "LAST JOB", "NEXT RUN"], rows)}`);
  const failures = agents.filter(({ errorMessage }) => errorMessage);
  const lines = failures.map((agent) =>
    oneLine(`${agent.qualifiedName}: ${agent.lastJobId} failed: ${agent.errorMessage}`),
  );
  if (lines.length > 0) print(`\n${lines.join("\n")}`);
}

function printConcerns(concerns: Concern[]): void {
  const lines = concerns.map(({ detail, fix }) => `${colors.stdout.yellow(sentence(detail))}\n  ${oneLine(fix)}`);
  if (lines.length > 0) print(`\n${lines.join("\n")}`);
}

function budgetText({ limitUsd, spentUsd, reservedUsd, resetsAt }: BudgetStanding): string {
  const reserved = reservedUsd > 0 ? ` and ${inDollars(reservedUsd)} kept for running jobs` : "";
  return `${inDollars(spentUsd)} of ${inDollars(limitUsd)} spent today${reserved}, resets ${relativeTime(resetsAt)}`;
}

function printAgent(agent: AgentInfo, concerns: Concern[], isFleetRunning: boolean): void {
  print(
    fields({
      Agent: agent.qualifiedName,
      Description: agent.description,
      Status: agentStatusText(agent),
      Error: agent.errorMessage,
      Runtime: agent.runtime,
      Model: agent.model,
      Directory: agent.working_directory,
      Jobs: `${agent.runningCount} of ${agent.maxConcurrent} running${queuedText(agent.queuedCount)}`,
      Budget: agent.budget && budgetText(agent.budget),
      "Current job": agent.currentJobId,
      "Last job": agent.lastJobId,
      Chat: Object.values(agent.chat ?? {})
        .map(({ lastError }) => lastError)
        .join("; "),
    }),
  );
  if (agent.schedules.length > 0) print(`\n${scheduleTable(agent.schedules, isFleetRunning)}`);
  printConcerns(concerns);
}
