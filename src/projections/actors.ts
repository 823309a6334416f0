import type { Workspace } from "../events/claims.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import { kindOf, type Lease } from "./leases.js";
import { covers } from "./workspace.js";

/** An agent's process, as the process table shows it. */
export interface SeenAgent {
  kind: string;
  workspace: Workspace;
  /** The agent's process, followed by its ancestors. */
  lineage: ProcessIdentity[];
  /** Its `FLEET_OWNER`. */
  declaredParty?: string;
}

/** A process whose descendants all work for one party: a job, a run, or a live run or workflow of delegate's. */
export interface Lane {
  kind: string;
  id: string;
  process: ProcessIdentity;
  workspace: Workspace;
  party?: string;
  /** True for a review that runs in its own copy, and so does not count as a writer. */
  isReadOnly?: boolean;
}

/** A live writer. */
export interface Actor {
  kind: string;
  process: ProcessIdentity;
  workspace: Workspace;
  /** Absent if the writer's party is unknown. It then counts as a separate, unproven party. */
  party?: string;
  /** The job, run or workflow that it works in. */
  laneId?: string;
}

export function lanesOf(live: Lease[]): Lane[] {
  return live.flatMap((lease) => {
    const { holder, jobId, eventId, leaseId, workspace, party } = lease;
    return holder ? { kind: kindOf(lease), id: jobId ?? eventId ?? leaseId, process: holder, workspace, party } : [];
  });
}

/** Each agent is one actor. A lane is one too, unless an agent that works in its workspace already represents it. */
export function actorsOf(agents: SeenAgent[], lanes: Lane[], live: Lease[]): Actor[] {
  const represented = new Set<Lane>();
  const actors = agents.flatMap(({ kind, workspace, lineage, declaredParty }): Actor[] => {
    const above = lineage.flatMap((process) => lanes.filter((lane) => isSameProcess(lane.process, process)));
    for (const lane of above) if (covers(lane.workspace, workspace)) represented.add(lane);
    const [process] = lineage;
    if (!process || above[0]?.isReadOnly) return [];
    // An agent that declares its own party does not act under the leases of the agent that started it.
    const isSameParty = (above: ProcessIdentity) =>
      !declaredParty ||
      agents.some((agent) => isSameProcess(agent.lineage[0], above) && agent.declaredParty === declaredParty);
    const leases = leasesBoundTo(lineage.filter(isSameParty), live);
    const leaseHere = leases.find((lease) => covers(lease.workspace, workspace));
    const party = leaseHere?.party ?? above.find((lane) => lane.party)?.party ?? declaredParty ?? leases[0]?.party;
    return [{ kind, process, workspace, party, laneId: above[0]?.id }];
  });
  const unrepresented = lanes.filter((lane) => !represented.has(lane) && !lane.isReadOnly);
  return [
    ...actors,
    ...unrepresented.map(({ kind, process, workspace, party, id }) => ({
      kind,
      process,
      workspace,
      party,
      laneId: id,
    })),
  ];
}

/** Every party that a process acts for, from the leases that its agents took and the lanes that it is in. */
export function partiesOf(lineage: ProcessIdentity[], lanes: Lane[], live: Lease[]): string[] {
  const above = lanes.filter((lane) => lineage.some((process) => isSameProcess(lane.process, process)));
  return [...leasesBoundTo(lineage, live), ...above].flatMap(({ party }) => party ?? []);
}

/** The leases taken by the agents in this lineage, nearest agent first. */
function leasesBoundTo(lineage: ProcessIdentity[], live: Lease[]): Lease[] {
  return lineage.flatMap((process) => live.filter(({ agent }) => isSameProcess(agent, process)));
}
