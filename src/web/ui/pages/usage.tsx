import { duration, successText } from "../../../audit/wording.js";
import type { Views } from "../../views.js";
import { useScene } from "../data/scene.js";
import { useView } from "../data/use-view.js";
import { compact, money } from "../format.js";
import { BarChart, type Series } from "../parts/chart.js";
import { Choice, Field } from "../parts/filters.js";
import { Card, Facts, Page } from "../parts/layout.js";
import { Link, toneOf } from "../parts/marks.js";
import { Some } from "../parts/paging.js";
import { Empty, Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";

type Row = Views["usage"]["rows"][number];

const SPANS = ["7", "30", "90"].map((days): [string, string] => [days, `${days} days`]);
const MOST_NAMED_AGENTS = 4;

export function UsagePage() {
  const { days = "7", agent } = useScene().route.query;
  const answer = useView("usage", { days, agent });
  const tools = (
    <>
      <Field name="agent" label="Agent" />
      <Choice name="days" label="Span" options={SPANS} otherwise="7" />
    </>
  );
  return (
    <Page
      title="Usage"
      lead={answer.data && `By the day that each job ended, in ${answer.data.timezone}.`}
      tools={tools}
    >
      <Loaded answer={answer}>
        {(report) => (report.total.jobs > 0 ? <Report {...report} /> : <Empty title="No job ended in these days" />)}
      </Loaded>
    </Page>
  );
}

function Report({ total, rows, agents, days }: Views["usage"]) {
  const byCost = agents.toSorted((a, b) => b.costUsd - a.costUsd || b.jobs - a.jobs);
  const named = byCost.slice(0, MOST_NAMED_AGENTS).flatMap(({ agent, costUsd }) => (costUsd > 0 ? agent : []));
  const seriesOf = (name: string, tone: string, amount: (row: Row) => number): Series => {
    const sums = new Map(days.map((day) => [day, 0]));
    for (const row of rows) sums.set(row.day, (sums.get(row.day) ?? 0) + amount(row));
    return { name, tone, values: days.map((day) => sums.get(day) ?? 0) };
  };
  const costs = [
    ...named.map((name, index) => seriesOf(name, `series-${index}`, (row) => (row.agent === name ? row.costUsd : 0))),
    seriesOf("others", "quiet", (row) => (named.includes(row.agent) ? 0 : row.costUsd)),
  ].filter(({ values }) => values.some(Boolean));
  const outcomes = (["completed", "failed", "cancelled"] as const).map((status) =>
    seriesOf(status, toneOf(status), (row) => row[status]),
  );
  const labels = days.map((day) => day.slice(5));
  return (
    <>
      <Facts
        as="figures"
        of={{
          Cost: money(total.costUsd),
          Jobs: total.jobs,
          Success: successText(total) ?? "–",
          "Tokens in / out": `${compact(total.inputTokens)} / ${compact(total.outputTokens)}`,
        }}
      />
      <div class="columns even">
        <Card title="Cost by day">
          {costs.length > 0 ? (
            <BarChart title="Cost by day" labels={labels} series={costs} format={money} grain={0.0001} />
          ) : (
            <Empty title="No cost was reported">Commands and Codex report none.</Empty>
          )}
        </Card>
        <Card title="Jobs by day">
          <BarChart title="Jobs by day" labels={labels} series={outcomes} format={compact} grain={1} />
        </Card>
      </div>
      <Card title="By agent">
        <Some of={byCost} first={15}>
          {(shown) => (
            <Table
              rows={shown}
              keyOf={({ agent }) => agent}
              columns={[
                ["Agent", ({ agent }) => <Link page="agents" id={agent} />],
                ["Jobs", ({ jobs }) => jobs, "number"],
                ["Success", successText, "number"],
                ["Time", ({ durationSeconds }) => duration(durationSeconds * 1000), "minor number"],
                ["Tokens in", ({ inputTokens }) => compact(inputTokens), "minor number"],
                ["Tokens out", ({ outputTokens }) => compact(outputTokens), "minor number"],
                ["Cost", ({ costUsd }) => money(costUsd), "number"],
              ]}
            />
          )}
        </Some>
      </Card>
    </>
  );
}
