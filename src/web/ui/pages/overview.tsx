import { agentStatusText, queuedText } from "../../../audit/wording.js";
import type { Views } from "../../views.js";
import { useScene } from "../data/scene.js";
import { useView } from "../data/use-view.js";
import { AttentionCard } from "../parts/attention.js";
import { Budget } from "../parts/budget.js";
import { Choice, Field } from "../parts/filters.js";
import { Lanes } from "../parts/lanes.js";
import { Card, Facts, Page } from "../parts/layout.js";
import { Badge, Link, NextRun, Time, toneOf } from "../parts/marks.js";
import { Some } from "../parts/paging.js";
import { Empty, Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";

type Overview = Views["overview"];

const SPANS: [string, string][] = [
  ["1", "1h"],
  ["6", "6h"],
  ["24", "24h"],
  ["168", "7d"],
];

const isFailing = ({ outcome }: Overview["agents"][number]) => outcome === "failed";
const urgencyOf = (agent: Overview["agents"][number]) => (isFailing(agent) ? 0 : agent.status === "running" ? 1 : 2);

export function OverviewPage() {
  const { route, at } = useScene();
  const { hours = "6", find = "" } = route.query;
  const answer = useView("overview", { hours });
  const scheduler = answer.data?.status.scheduler.status;
  const isFleetRunning = scheduler === "running";
  const isFound = (name: string) => name.toLowerCase().includes(find.toLowerCase());
  return (
    <Page title="Overview" badge={scheduler && <Badge state={scheduler}>fleet {scheduler}</Badge>}>
      <Loaded answer={answer}>
        {({ status: { counts, budget }, attention, agents, nextRuns, workers, timeline }) => (
          <>
            <AttentionCard items={attention} />
            {attention.length === 0 && <p class="notice good">Nothing needs attention.</p>}
            <Facts
              as="figures"
              of={{
                Agents: counts.totalAgents,
                "Jobs running": counts.runningJobs,
                ...(counts.queuedJobs !== undefined && { "Jobs queued": counts.queuedJobs }),
                "Agents failing": agents.filter(isFailing).length,
                ...(budget ? { "Spent today": <Budget budget={budget} /> } : { Schedules: counts.totalSchedules }),
              }}
            />
            <div class="columns">
              <Card title="Agents" tools={<Field name="find" label="Find an agent" isInstant />}>
                {agents.length > 0 ? (
                  <Agents agents={agents.filter(({ name }) => isFound(name))} isFleetRunning={isFleetRunning} />
                ) : at ? (
                  <Empty title="No agents had been recorded by then" />
                ) : (
                  <Empty title="No agents">
                    <code>herdbook init</code> makes a fleet, and <code>herdbook init agent NAME</code> adds to it.
                  </Empty>
                )}
              </Card>
              <Card title="Next runs">
                <NextRuns runs={nextRuns} isFleetRunning={isFleetRunning} />
              </Card>
            </div>
            {workers.length > 0 && <Workers workers={workers} />}
            <Card title="Timeline" tools={<Choice name="hours" label="Span" options={SPANS} otherwise="6" />}>
              <Lanes timeline={{ ...timeline, lanes: timeline.lanes.filter(({ agent }) => isFound(agent)) }} />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Agents({ agents, isFleetRunning }: { agents: Overview["agents"]; isFleetRunning: boolean }) {
  if (agents.length === 0) return <Empty title="No agent has that in its name" />;
  return (
    <Some of={agents.toSorted((a, b) => urgencyOf(a) - urgencyOf(b) || a.name.localeCompare(b.name))} first={10}>
      {(rows) => (
        <Table
          rows={rows}
          keyOf={({ name }) => name}
          columns={[
            ["Agent", ({ name }) => <Link page="agents" id={name} />],
            [
              "Status",
              (agent) => (
                <Badge state={agentStatusText(agent)}>
                  {agent.runningCount > 0 && agent.maxConcurrent > 1
                    ? `running ${agent.runningCount}/${agent.maxConcurrent}${queuedText(agent.queuedCount)}`
                    : agentStatusText(agent)}
                </Badge>
              ),
            ],
            ["Runtime", ({ runtime }) => runtime, "minor"],
            [
              "Last job",
              ({ jobId, outcome, endedAt }) =>
                endedAt && (
                  <Link page="jobs" id={jobId}>
                    <span class={`toned ${toneOf(outcome)}`}>{outcome}</span>{" "}
                    <span class="muted">
                      <Time at={endedAt} />
                    </span>
                  </Link>
                ),
              "minor",
            ],
            [
              "Next run",
              ({ nextRunAt }) => nextRunAt && <NextRun at={nextRunAt} isFleetRunning={isFleetRunning} />,
              "number",
            ],
          ]}
        />
      )}
    </Some>
  );
}

function Workers({ workers }: Pick<Overview, "workers">) {
  return (
    <Card title="Workers">
      <Table
        rows={workers}
        keyOf={({ name }) => name}
        columns={[
          ["Worker", ({ name }) => name],
          ["Status", ({ status }) => <Badge state={status}>{status}</Badge>],
          ["Labels", ({ labels }) => labels.join(", "), "minor"],
          ["Host", ({ host }) => host, "minor"],
          ["Jobs", ({ jobIds, slots }) => `${jobIds.length}/${slots}`, "number"],
        ]}
      />
    </Card>
  );
}

function NextRuns({ runs, isFleetRunning }: { runs: Overview["nextRuns"]; isFleetRunning: boolean }) {
  if (runs.length === 0) return <Empty title="Nothing is scheduled" />;
  return (
    <ul class="rows">
      {runs.map(({ agent, schedule, at }) => (
        <li key={`${agent}/${schedule}`}>
          <Link page="agents" id={agent}>
            {agent}
            <span class="muted">/{schedule}</span>
          </Link>
          <NextRun at={at} isFleetRunning={isFleetRunning} />
        </li>
      ))}
    </ul>
  );
}
