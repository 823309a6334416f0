import { realDirectory } from "../adapters/real-directory.js";
import { locate } from "../adapters/workspaces.js";
import type { Contender } from "../commands/leases.js";
import type { Environment } from "../config/home.js";
import { homeOf } from "../config/home.js";
import type { LoadedFleet } from "../config/types.js";
import { toError } from "../errors/base.js";
import { WorkspaceOccupiedError } from "../errors/occupancy.js";
import type { JobStarted } from "../events/job.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { Job } from "../projections/job.js";
import { needsWorkspace, runningHook } from "../projections/job.js";
import { commonKey } from "../projections/keys.js";
import { watchedJobs } from "../projections/running-jobs.js";
import { overlaps } from "../projections/workspace.js";
import type { FleetStore } from "../state/fleet-store.js";
import { bestEffort } from "../store/cache-file.js";
import { checksum } from "../store/commit-line.js";
import { type Claims, claimsDirectory } from "../workspaces/claims.js";

/** The terms of a job's workspace lease. */
export interface LeaseTerms {
  party: string;
  agentName: string;
  /**
   * The last two are the defaults, and take no lease on the home directory. Elsewhere, `unless_home` is `shared`,
   * and `exclusive_in_repository` is `exclusive` in a git repository and `shared` outside one.
   */
  mode: "shared" | "exclusive" | "off" | "unless_home" | "exclusive_in_repository";
  /** The process's own environment. A fleet's `.env` must not move it to a ledger that nobody else reads. */
  env: Environment;
}

type Taken = { lease?: JobStarted["lease"]; obstacle?: string };

/** Two fleets with the same name are separate parties. Workers that share a state directory are one party. */
export function partyOf({ fleetLocation }: FleetStore, { config }: LoadedFleet): string {
  const name = config.fleet.fleet?.name?.replace(/[^\p{L}\p{N}._-]+/gu, "-").slice(0, 60);
  return `herdbook:${name ? `${name}:` : ""}${checksum(fleetLocation).slice(0, 8)}`;
}

/** Throws if another party blocks the workspace. Any other fault recurs, and is recorded, when the lease is taken. */
export async function refuseIfOccupied(store: FleetStore, cwd: string, terms: LeaseTerms): Promise<void> {
  await withLease(store, cwd, terms, "", async (claims, wanted) => {
    claims.refuseIfBlocked(wanted);
    return {};
  });
}

export function takeLease(
  store: FleetStore,
  cwd: string,
  terms: LeaseTerms,
  jobId: string,
  holder: ProcessIdentity,
): Promise<Taken> {
  return withLease(store, cwd, terms, jobId, async (claims, wanted) => {
    const { lease } = await claims.claim({ ...wanted, owner: terms.party, agentName: terms.agentName, holder });
    return { lease: { id: lease.leaseId, ledger: claims.directory, exclusive: wanted.exclusive } };
  });
}

/** A job's lease ends with its program, and each shell hook takes its own. No other job may start in between. */
export function refuseIfHooksAreDue(store: FleetStore, state: FleetState, cwd: string, terms: LeaseTerms): void {
  const withHooks = watchedJobs(state).filter(
    (job) => job.start.lease && job.start.hooks?.some(({ isShell }) => isShell) && needsWorkspace(job),
  );
  const wanted = withHooks.length > 0 && bestEffort(() => leaseFor(cwd, terms));
  if (!wanted) return;
  const sharedWorkspaceOf = ({ start }: Job) => {
    const workspace = start.lease && bestEffort(() => locate(start.cwd).workspace);
    return workspace && overlaps(workspace, wanted.workspace) ? workspace : undefined;
  };
  const isCaller = (job: Job) => isAncestor(store, runningHook(job)?.start?.process ?? job.start.process);
  for (const job of withHooks) {
    const { jobId, lease } = job.start;
    const workspace = lease && (lease.exclusive || wanted.exclusive) && sharedWorkspaceOf(job);
    if (!lease || !workspace) continue;
    // The job or hook that has the workspace now may pass it on, even while an earlier job's hooks wait for it.
    if (watchedJobs(state).some((other) => isCaller(other) && sharedWorkspaceOf(other))) return;
    throw new WorkspaceOccupiedError(`${jobId} keeps ${workspace.path} until its shell hooks have run.`, {
      leaseId: lease.id,
      workspace: workspace.path,
      owner: terms.party,
      expiresAt: null,
    });
  }
}

/** Takes the same lease for this process, since a container can outlive the wrapper that held its lease. */
export async function inheritLease(store: FleetStore, lease: JobStarted["lease"]): Promise<JobStarted["lease"]> {
  if (!lease) return undefined;
  const claims = store.claims.at(lease.ledger);
  const inherit = async () => {
    claims.ledger.read();
    const [first] = claims.ledger.find(commonKey.lease(lease.id), { oldestFirst: true });
    if (first?.event.type !== "lease.claimed") return undefined;
    const { type: _type, leaseId: _id, displaced: _displaced, ...terms } = first.event;
    return { ...lease, id: (await claims.claim({ ...terms, holder: store.host.processes.self })).lease.leaseId };
  };
  // Another party may have come first, and `fleet status` then shows the collision.
  return inherit().catch(() => undefined);
}

/** Returns undefined if the job takes no lease. */
function leaseFor(cwd: string, { mode, env }: LeaseTerms): Pick<Contender, "workspace" | "exclusive"> | undefined {
  if (mode === "off") return undefined;
  const { path, workspace } = locate(cwd);
  const isDefault = mode === "unless_home" || mode === "exclusive_in_repository";
  if (isDefault && path === realDirectory(homeOf(env))) return undefined;
  const isExclusive = mode === "exclusive" || (mode === "exclusive_in_repository" && workspace.isRepository);
  return { workspace, exclusive: isExclusive || undefined };
}

/** Whether `process` is an ancestor of this process, as when a hook runs `herdbook trigger`. */
function isAncestor({ host: { processes } }: FleetStore, process: ProcessIdentity | undefined): boolean {
  return processes
    .lineage(processes.ownPid)
    .slice(1)
    .some((ancestor) => isSameProcess(process, ancestor));
}

async function withLease(
  store: FleetStore,
  cwd: string,
  terms: LeaseTerms,
  jobId: string,
  work: (claims: Claims, wanted: Contender) => Promise<Taken>,
): Promise<Taken> {
  try {
    const wanted = leaseFor(cwd, terms);
    if (!wanted) return {};
    const { party, env } = terms;
    const claims = store.claims.at(claimsDirectory(env));
    const callerLeaseIds = [...claims.ledger.read().leases.values()]
      .filter((lease) => lease.party === party && (lease.exclusive || wanted.exclusive))
      .filter(({ holder }) => isAncestor(store, holder))
      .map(({ leaseId }) => leaseId);
    return await work(claims, { ...wanted, party, jobId, callerLeaseIds });
  } catch (error) {
    if (error instanceof WorkspaceOccupiedError) throw error;
    return { obstacle: `its workspace could not be claimed. ${toError(error).message.replace(/\.$/, "")}` };
  }
}
