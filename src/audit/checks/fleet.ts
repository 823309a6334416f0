import { shellLine } from "../../adapters/shell.js";
import { leftoversOf } from "../../jobs/leftovers.js";
import type { Observation } from "../../jobs/observe.js";
import { observe } from "../../jobs/observe.js";
import { orphansOf } from "../../jobs/orphans.js";
import type { FleetState } from "../../projections/fleet-state.js";
import { watchedJobs } from "../../projections/running-jobs.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { livingSupervisor, recordedOutline } from "../../state/outline.js";
import type { Ledgers } from "../ledgers.js";
import type { Concern } from "../status/concerns.js";
import { concernsOf } from "../status/concerns.js";
import { scheduleInfoOf } from "../status/status.js";
import { Causes } from "../why/causes.js";
import { explainSchedule } from "../why/schedule.js";
import { type Check, checkOf, type Finding, type Findings, STALLED_MS } from "./check.js";

/** Leaves out `disk` and `config`, since the `disk_space` and `config` checks read the disk directly. */
const CONCERN_CHECKS: Record<Exclude<Concern["kind"], "disk" | "config">, string> = {
  budget: "budgets",
  backoff: "backoff",
  work_source: "work_sources",
  lost_item: "lost_items",
  retry: "retries",
  hook: "hooks",
  webhook: "webhooks",
  worker: "workers",
};
/** These clear up without intervention, so they are only warnings. */
const WARNING_CONCERNS: Concern["kind"][] = ["budget", "retry", "webhook"];

export async function fleetWorkChecks(ledgers: Ledgers, store: FleetStore): Promise<Check[]> {
  const observation = await observe(store);
  const supervisor = livingSupervisor(store, observation.state);
  const statusText = supervisor ? `running, pid ${supervisor.process.pid}` : "stopped";
  return Object.entries(fleetFindings(ledgers, store, observation)).map(([name, findings]) =>
    checkOf(name, findings, name === "supervisor" ? statusText : undefined),
  );
}

export function fleetFindings(ledgers: Ledgers, store: FleetStore, { state, live }: Observation): Findings {
  const supervisor = livingSupervisor(store, state);
  const dead = supervisor ? undefined : state.supervisor;
  const orphans = orphansOf(store, watchedJobs(store.ledger.read())).map(({ start, watcher, end: recordedEnd }) => {
    const { jobId, agent } = start;
    const end = recordedEnd ?? live.get(jobId)?.end;
    const statusText = recordedEnd
      ? "has hooks to run"
      : end
        ? `has ${end.status} unrecorded`
        : start.remote
          ? "has labels to move"
          : "runs on with no timeout enforced";
    const detail = `${jobId} of ${agent} ${statusText}: its watcher, pid ${watcher.pid}, is gone or not acting`;
    return { jobId, detail, fix: end ? "herdbook start" : `herdbook start, or herdbook cancel ${jobId}` };
  });
  // A planned retry is no problem while a supervisor is running to start it.
  const concerns = concernsOf(state, recordedOutline(state) ?? { agents: new Map() }, store.host.clock.now())
    .filter(({ kind }) => !(kind === "retry" && supervisor))
    .map((concern) => ({ ...concern, isWarning: WARNING_CONCERNS.includes(concern.kind) }));
  return {
    supervisor: dead ? [{ detail: `pid ${dead.process.pid} died, and no schedule fires`, fix: "herdbook start" }] : [],
    orphaned_jobs: [
      ...orphans,
      ...leftoversOf(store).map((jobId) => ({
        jobId,
        detail: `The container of ${jobId} could not be removed, and may still be running`,
        fix: "Start its container engine. A running fleet then removes it",
      })),
    ],
    stalled_schedules: supervisor ? stalledSchedules(ledgers, store, state, supervisor.process.pid) : [],
    ...Object.fromEntries(
      Object.entries(CONCERN_CHECKS).map(([kind, name]) => [name, concerns.filter((concern) => concern.kind === kind)]),
    ),
  };
}

function stalledSchedules(ledgers: Ledgers, store: FleetStore, state: FleetState, pid: number): Finding[] {
  const now = store.host.clock.now();
  return [...state.agents].flatMap(([agent, { outline: agentOutline }]) =>
    (agentOutline?.schedules ?? []).flatMap((outline) => {
      const { nextRunAt } = scheduleInfoOf(state, agent, outline, now);
      if (!agentOutline || !nextRunAt || now - Date.parse(nextRunAt) <= STALLED_MS) return [];
      const { summary, isStalled } = explainSchedule(new Causes(ledgers), {
        store,
        state,
        agent,
        agentOutline,
        outline,
      });
      const fix = isStalled
        ? `kill -CONT ${pid}, or herdbook stop --force && herdbook start`
        : shellLine(["herdbook", "why", `${agent}/${outline.name}`]);
      return { agent, detail: summary.join(" "), fix, isWarning: !isStalled };
    }),
  );
}
