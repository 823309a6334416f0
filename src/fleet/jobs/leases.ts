import { realDirectory } from "../../adapters/transcripts/location.js";
import { locate } from "../../adapters/workspaces.js";
import type { Contender } from "../../commands/leases.js";
import type { Environment } from "../../config/home.js";
import { homeOf } from "../../config/home.js";
import type { LoadedFleet } from "../../config/types.js";
import { toError } from "../../errors/base.js";
import { WorkspaceOccupiedError } from "../../errors/occupancy.js";
import type { JobStarted } from "../../events/job.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import { type Claims, claimsDirectory } from "../../occupancy/claims.js";
import { commonKey } from "../../projections/keys.js";
import { checksum } from "../../store/commit-line.js";
import { take } from "../../store/take.js";
import type { FleetStore } from "../store.js";

/** What a job asks of the claims ledger. */
export interface LeaseTerms {
  party: string;
  agentName: string;
  /** `unless_home` is `shared`, but takes no lease on the home directory. */
  mode: "shared" | "exclusive" | "off" | "unless_home";
  /** The process's own environment. A fleet's `.env` must not move it to a ledger that nobody else reads. */
  env: Environment;
}

type Taken = { lease?: JobStarted["lease"]; obstacle?: string };

/** Two fleets of one name are still two parties. */
export function partyOf({ stateDir }: FleetStore, { config }: LoadedFleet): string {
  const name = config.fleet.fleet?.name?.replace(/[^\p{L}\p{N}._-]+/gu, "-").slice(0, 60);
  return `herdbook:${name ? `${name}:` : ""}${checksum(realDirectory(stateDir)).slice(0, 8)}`;
}

/** Throws if another party is in the way. Any other fault is met again, and recorded, when the lease is taken. */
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
    return { lease: { id: lease.leaseId, ledger: claims.directory } };
  });
}

/** Claims the same again for this process, as a container goes on after the wrapper that held its lease has died. */
export async function inheritLease(store: FleetStore, lease: JobStarted["lease"]): Promise<JobStarted["lease"]> {
  if (!lease) return undefined;
  const claims = store.claims.at(lease.ledger);
  const inherit = async () => {
    claims.ledger.read();
    const [first] = take(claims.ledger.find(commonKey.lease(lease.id), { oldestFirst: true }), 1);
    if (first?.event.type !== "lease.claimed") return undefined;
    const { type: _type, leaseId: _id, displaced: _displaced, ...terms } = first.event;
    return { ...lease, id: (await claims.claim({ ...terms, holder: store.host.processes.self })).lease.leaseId };
  };
  // Another party may have come first, and `fleet status` then shows the collision.
  return inherit().catch(() => undefined);
}

async function withLease(
  store: FleetStore,
  cwd: string,
  { party, mode, env }: LeaseTerms,
  jobId: string,
  work: (claims: Claims, wanted: Contender) => Promise<Taken>,
): Promise<Taken> {
  if (mode === "off") return {};
  try {
    const { path, workspace } = locate(cwd);
    if (mode === "unless_home" && path === realDirectory(homeOf(env))) return {};
    return await work(store.claims.at(claimsDirectory(env)), {
      workspace,
      party,
      jobId,
      exclusive: mode === "exclusive" || undefined,
    });
  } catch (error) {
    if (error instanceof WorkspaceOccupiedError) throw error;
    return { obstacle: `its workspace could not be claimed. ${toError(error).message.replace(/\.$/, "")}` };
  }
}
