import type { Workspace } from "../events/claims.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import { kindOf, type Lease } from "./leases.js";
import { covers } from "./workspace.js";

/** An agent's process, as the process table shows it. */
export interface SeenAgent {
  kind: string;
  workspace: Workspace;
  /** Itself, and then its ancestors. */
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
  /** A review in a copy of its own, which is no writer. */
  isReadOnly?: boolean;
}

/** A live writer. */
export interface Actor {
  kind: string;
  process: ProcessIdentity;
  workspace: Workspace;
  /** Absent for a writer that nothing vouches for, which is an unproven party of its own. */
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

/** Each agent is one actor. So is each lane, unless an agent at work in its workspace already stands for it. */
export function actorsOf(agents: SeenAgent[], lanes: Lane[], live: Lease[]): Actor[] {
  const represented = new Set<Lane>();
  const actors = agents.flatMap(({ kind, workspace, lineage, declaredParty }): Actor[] => {
    const above = lineage.flatMap((process) => lanes.filter((lane) => isSameProcess(lane.process, process)));
    for (const lane of above) if (covers(lane.workspace, workspace)) represented.add(lane);
    const [process] = lineage;
    if (!process || above[0]?.isReadOnly) return [];
    // An agent that was given a party of its own does not act under the claims of the one that started it.
    const isKin = (above: ProcessIdentity) =>
      !declaredParty ||
      agents.some((agent) => isSameProcess(agent.lineage[0], above) && agent.declaredParty === declaredParty);
    const claims = claimsBoundTo(lineage.filter(isKin), live);
    const claimedHere = claims.find((lease) => covers(lease.workspace, workspace));
    const party = claimedHere?.party ?? above.find((lane) => lane.party)?.party ?? declaredParty ?? claims[0]?.party;
    return [{ kind, process, workspace, party, laneId: above[0]?.id }];
  });
  const bare = lanes.filter((lane) => !represented.has(lane) && !lane.isReadOnly);
  return [
    ...actors,
    ...bare.map(({ kind, process, workspace, party, id }) => ({ kind, process, workspace, party, laneId: id })),
  ];
}

/** Every party that a process acts for: by the claims that its agents made, and by the lanes that it is in. */
export function partiesOf(lineage: ProcessIdentity[], lanes: Lane[], live: Lease[]): string[] {
  const above = lanes.filter((lane) => lineage.some((process) => isSameProcess(lane.process, process)));
  return [...claimsBoundTo(lineage, live), ...above].flatMap(({ party }) => party ?? []);
}

/** The nearest agent's first. */
function claimsBoundTo(lineage: ProcessIdentity[], live: Lease[]): Lease[] {
  return lineage.flatMap((process) => live.filter(({ agent }) => isSameProcess(agent, process)));
}
