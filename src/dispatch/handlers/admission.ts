import { locate } from "../../adapters/workspaces.js";
import { isProbe, isStillRegistered } from "../../commands/freeze.js";
import { holdDelivery } from "../../commands/handlers.js";
import type { Contender } from "../../commands/leases.js";
import { ConfigurationError } from "../../errors/config.js";
import { CommitOutcomeUnknownError, LedgerError } from "../../errors/ledger.js";
import { WorkspaceOccupiedError } from "../../errors/occupancy.js";
import type { DispatchEventOf } from "../../events/dispatch.js";
import { type Delivery, executingHop } from "../../projections/delivery.js";
import { type Claims, claimsDirectory } from "../../workspaces/claims.js";
import { ClaimsLedgers } from "../../workspaces/claims-ledgers.js";
import type { Dispatch } from "../dispatch.js";
import { partyOf } from "../party.js";
import type { RunHandle } from "./runs.js";

type Hold = Omit<DispatchEventOf<"task.held">, "type" | "eventId">;
export type HandlerLease = DispatchEventOf<"handler.claimed">["lease"];

/** Keeps an event waiting, on record, for as long as its workspace is another's or its task is not as it was frozen. */
export class Admission {
  readonly claims: ClaimsLedgers;

  constructor(private readonly dispatch: Dispatch) {
    this.claims = new ClaimsLedgers(dispatch.host, dispatch.asker);
  }

  async isClear(delivery: Delivery): Promise<boolean> {
    if (isProbe(delivery.payload)) return true;
    if (!(await this.#isAsFrozen(delivery))) {
      const detail = "The YAML no longer has the task as it was frozen. Restore it, or drop the event.";
      await this.#hold(delivery, { reason: "definition_changed", detail });
      return false;
    }
    try {
      this.#ownClaims.refuseIfBlocked(contenderOf(delivery));
      return true;
    } catch (error) {
      await this.#hold(delivery, holdFor(error));
      return false;
    }
  }

  /** Takes the handler's lease, or gives nothing if it must wait. The probe only reads, and is let in with no lease. */
  async admit(delivery: Delivery, { process, runId }: RunHandle): Promise<{ lease?: HandlerLease } | undefined> {
    if (isProbe(delivery.payload)) return {};
    try {
      const [claims, wanted] = [this.#ownClaims, contenderOf(delivery)];
      // An adopted agent has no FLEET_OWNER, so only being named in the lease makes it this party's.
      const { pid } = executingHop(delivery)?.generation ?? {};
      const agent = pid === undefined ? undefined : this.dispatch.host.processes.identify(pid);
      const { lease } = await claims.claim({
        ...wanted,
        owner: wanted.party,
        holder: process,
        agent,
        eventId: delivery.eventId,
        runId,
      });
      return { lease: { id: lease.leaseId, ledger: claims.directory } };
    } catch (error) {
      await this.#hold(delivery, holdFor(error));
      return undefined;
    }
  }

  async #isAsFrozen({ payload }: Delivery): Promise<boolean> {
    try {
      return isStillRegistered((await this.dispatch.written()).adoption.registry, payload);
    } catch (error) {
      if (error instanceof ConfigurationError) return false;
      throw error;
    }
  }

  async #hold({ eventId }: Delivery, hold: Hold): Promise<void> {
    await this.dispatch.commitIfAny((state) => holdDelivery(state, { type: "task.held", eventId, ...hold }));
  }

  get #ownClaims(): Claims {
    return this.claims.at(claimsDirectory(this.dispatch.leaseEnv));
  }
}

function contenderOf({ payload }: Delivery): Contender {
  return {
    workspace: locate(payload.project_cwd).workspace,
    party: partyOf(payload.trigger_computer_id, payload.project),
  };
}

function holdFor(error: unknown): Hold {
  if (error instanceof WorkspaceOccupiedError)
    return { reason: "workspace_occupied", detail: error.message, leaseId: error.leaseId, owner: error.owner };
  if (error instanceof LedgerError || error instanceof CommitOutcomeUnknownError)
    return { reason: "claims_unavailable", detail: error.message };
  throw error;
}
