import type { Workspace } from "../events/claims.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import type { Actor } from "./actors.js";
import { entryIn } from "./entry.js";
import type { Lease } from "./leases.js";
import { ancestorsOf, covers, overlaps } from "./workspace.js";

interface Party {
  name: string;
  isProven: boolean;
}

/** A workspace, with the leases on it and the agents that work in it. */
export interface Occupancy {
  workspace: Workspace;
  /** The live leases that cover it, nearest first. */
  leases: Lease[];
  /** Only those in exactly this workspace, and not those in a parent directory. */
  actors: Actor[];
  parties: Party[];
  state: "claimed" | "active" | "coordinated" | "collision";
}

/** The process that asks about a workspace. */
export interface Caller {
  parties: ReadonlySet<string>;
  lineage: ProcessIdentity[];
}

export function occupanciesOf(live: Lease[], actors: Actor[]): Occupancy[] {
  const workspaces = new Map([...live, ...actors].map(({ workspace }) => [workspace.path, workspace]));
  const leasesAt = new Map<string, Lease[]>();
  for (const lease of live) entryIn(leasesAt, lease.workspace.path, () => []).push(lease);
  const occupancies = Array.from(workspaces.values(), (workspace): Occupancy => {
    const leases = ancestorsOf(workspace.path)
      .flatMap((path) => leasesAt.get(path) ?? [])
      .filter((lease) => covers(lease.workspace, workspace));
    const here = actors.filter((actor) => actor.workspace.path === workspace.path);
    const proven = new Set([...leases, ...here].flatMap(({ party }) => party ?? []));
    const parties = [
      ...Array.from(proven, (name) => ({ name, isProven: true })),
      ...here
        .filter(({ party }) => party === undefined)
        .map(({ kind, process: { pid } }) => ({ name: `${kind}:${pid}`, isProven: false })),
    ];
    const state =
      parties.length > 1 ? "collision" : here.length > 1 ? "coordinated" : here.length > 0 ? "active" : "claimed";
    return { workspace, leases, actors: here, parties, state };
  });
  return occupancies.sort((a, b) => (a.workspace.path < b.workspace.path ? -1 : 1));
}

export function isProvenCollision({ parties }: Occupancy): boolean {
  return parties.filter(({ isProven }) => isProven).length > 1;
}

/** Writers whose party has no lease on where they work. */
export function unclaimedWriters(occupancies: Occupancy[]): Actor[] {
  return occupancies.flatMap(({ actors, leases }) =>
    actors.filter(({ party }) => !leases.some((lease) => lease.party === party)),
  );
}

/** The other parties' leases and writers that make a workspace unsafe for the caller. Its own agent is excluded. */
export function occupantsOf(workspace: Workspace, live: Lease[], actors: Actor[], caller: Caller) {
  const isOthers = ({ party }: { party?: string }) => party === undefined || !caller.parties.has(party);
  const isCallers = (actor: Actor) => caller.lineage.some((process) => isSameProcess(actor.process, process));
  return {
    leases: live.filter((lease) => overlaps(lease.workspace, workspace) && isOthers(lease)),
    actors: actors.filter((actor) => covers(workspace, actor.workspace) && isOthers(actor) && !isCallers(actor)),
  };
}

/** The parties that a name belongs to: its own, and the group of each lease that it owns. */
export function partiesNamed(name: string, live: Lease[]): string[] {
  return [name, ...live.filter(({ owner }) => owner === name).map(({ party }) => party)];
}

/** If the owner already holds an overlapping lease as part of a group, its new lease stays in that group. */
export function partyOfOwner(name: string, workspace: Workspace, live: Lease[]): string {
  return live.find((lease) => lease.owner === name && overlaps(lease.workspace, workspace))?.party ?? name;
}
