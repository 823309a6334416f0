import type { FleetOutline } from "../../commands/configure.js";
import { matchAgent } from "../../config/agent-names.js";
import { FleetManagerError, InvalidArgumentError } from "../../errors/base.js";
import { ScheduleNotFoundError } from "../../errors/fleet.js";
import type { AgentOutline } from "../../events/outline.js";
import { observe } from "../../jobs/observe.js";
import { commonKey, fleetKey } from "../../projections/keys.js";
import type { FleetStore } from "../../state/fleet-store.js";
import type { ConfigOnDisk } from "../../state/running-config.js";
import type { Ledgers } from "../ledgers.js";
import { Causes, type Explanation, SUBJECT_KINDS } from "./causes.js";
import { explainEvent } from "./event.js";
import { explainJob } from "./job.js";
import { explainLease } from "./lease.js";
import { explainSchedule } from "./schedule.js";

export interface Question {
  id: string;
  /** Needed only where one id names two things. */
  kind?: Explanation["kind"];
  /** The agents as `status` shows them. Called only if the id may name a schedule. */
  outline(): Promise<FleetOutline>;
  onDisk?: ConfigOnDisk;
}

/** Explains a job, a lease, a dispatch event, an AGENT/SCHEDULE, or all the schedules of an AGENT. */
export async function why(ledgers: Ledgers, question: Question): Promise<Explanation> {
  const { id } = question;
  const { fleet } = ledgers;
  const causes = new Causes(ledgers);
  const isKnown = {
    job: causes.find("fleet", commonKey.job(id)).some(Boolean),
    lease: causes.find("claims", commonKey.lease(id)).some(Boolean),
    event: causes.find("dispatch", commonKey.submission(id)).some(Boolean),
    schedule: fleet && matchAgent(fleet.ledger.read().agents, id.split("/")[0] ?? "") !== undefined,
  };
  const kinds = SUBJECT_KINDS.filter((kind) => isKnown[kind] && kind === (question.kind ?? kind));
  if (kinds.length > 1) throw new InvalidArgumentError(`"${id}" names a ${kinds.join(" and a ")}. Choose with --kind.`);
  // An agent that has never run is only in the config.
  const [kind = "schedule"] = kinds;
  let summary: string[] | undefined;
  if (kind === "lease") summary = explainLease(causes, id);
  else if (kind === "event") summary = explainEvent(causes, id);
  else if (fleet && kind === "job") summary = await explainJob(causes, fleet, id);
  else if (fleet && kind === (question.kind ?? kind)) summary = await explainWithEdits(causes, fleet, question);
  if (summary) return { kind, id, summary, causes: causes.inOrder() };
  const where = fleet ? "" : " No fleet was found here: give --config or --state.";
  throw new FleetManagerError(
    `No ${question.kind ?? "job, lease, dispatch event or agent"} is known as "${id}".${where}`,
    { code: "NOT_FOUND" },
  );
}

/** The files may have an agent or a schedule that the running fleet has not loaded. */
async function explainWithEdits(causes: Causes, store: FleetStore, question: Question): Promise<string[] | undefined> {
  const { id, outline, onDisk } = question;
  const edits = onDisk?.edits();
  if (!edits) return explainSchedules(causes, store, question);
  const advice = `${edits.detail}. To load it: ${edits.fix}`;
  const [name = "", ...rest] = id.split("/");
  const has = (agent?: AgentOutline) =>
    agent !== undefined && (rest.length === 0 || agent.schedules.some((known) => known.name === rest.join("/")));
  const [running, written] = [(await outline()).agents, await onDisk?.agents()];
  const agent = matchAgent(running, name) ?? (written && matchAgent(written, name));
  if (agent && !has(running.get(agent)) && has(written?.get(agent)?.outline))
    return [`${id} is not running: it is in the config, and not loaded yet.`, advice];
  const summary = await explainSchedules(causes, store, question);
  if (summary || written) return summary && [...summary, advice];
  throw new FleetManagerError(
    `The running fleet knows no "${id}", and its edited config does not load: see \`herdbook config validate\`.`,
    { code: "NOT_FOUND" },
  );
}

async function explainSchedules(
  causes: Causes,
  store: FleetStore,
  { id, outline }: Question,
): Promise<string[] | undefined> {
  const [name = "", ...rest] = id.split("/");
  const schedule = rest.join("/");
  const [{ agents }, { state }] = [await outline(), await observe(store)];
  const agent = matchAgent(agents, name) ?? matchAgent(state.agents, name);
  if (agent === undefined) return undefined;
  const agentOutline = agents.get(agent);
  if (!agentOutline) return [`${id} is not running: ${agent} is no longer in the fleet.`];
  const chosen = agentOutline.schedules.filter((known) => known.name === (schedule || known.name));
  if (chosen.length > 0) {
    return chosen.flatMap(
      (known) => explainSchedule(causes, { store, state, agent, agentOutline, outline: known }).summary,
    );
  }
  if (!schedule)
    return [`${agent} has no schedules, and runs only when it is triggered.`, ...lastRefusal(causes, agent)];
  if (state.agents.get(agent)?.schedules.has(schedule)) return [`${id} is not running: it is no longer in the config.`];
  throw new ScheduleNotFoundError(agent, schedule, {
    availableSchedules: agentOutline.schedules.map((known) => known.name),
  });
}

function lastRefusal(causes: Causes, agent: string): string[] {
  const [last] = causes.find("fleet", fleetKey.agent(agent));
  if (last?.event.type !== "trigger.refused") return [];
  causes.add([last]);
  return [`Its last trigger was refused: ${last.event.detail}.`];
}
