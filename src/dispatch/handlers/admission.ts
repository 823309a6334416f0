import { locate } from "../../adapters/workspaces.js";
import { isProbe, isStillRegistered } from "../../commands/freeze.js";
import { holdSubmission } from "../../commands/handlers.js";
import type { Contender } from "../../commands/leases.js";
import { ConfigurationError } from "../../errors/config.js";
import { CommitOutcomeUnknownError, LedgerError } from "../../errors/ledger.js";
import { WorkspaceOccupiedError } from "../../errors/occupancy.js";
import type { DispatchEventOf } from "../../events/dispatch.js";
import { executingHop, type Submission } from "../../projections/submission.js";
import { type Claims, claimsDirectory } from "../../workspaces/claims.js";
import { ClaimsLedgers } from "../../workspaces/claims-ledgers.js";
import type { Dispatch } from "../dispatch.js";
import { partyOf } from "../party.js";
import type { RunHandle } from "./runs.js";

type Hold = Omit<DispatchEventOf<"task.held">, "type" | "eventId">;
export type HandlerLease = DispatchEventOf<"handler.claimed">["lease"];

/** Holds an event, and records why, while another party has its workspace or its task differs from what was frozen. */
export class Admission {
  readonly claims: ClaimsLedgers;

  constructor(private readonly dispatch: Dispatch) {
    this.claims = new ClaimsLedgers(dispatch.host, dispatch.caller);
  }

  async isClear(submission: Submission): Promise<boolean> {
    if (isProbe(submission.payload)) return true;
    if (!(await this.#isAsFrozen(submission))) {
      const detail = "The YAML no longer has the task as it was frozen. Restore it, or drop the event.";
      await this.#hold(submission, { reason: "definition_changed", detail });
      return false;
    }
    try {
      this.#ownClaims.refuseIfBlocked(contenderOf(submission));
      return true;
    } catch (error) {
      await this.#hold(submission, holdFor(error));
      return false;
    }
  }

  /** Takes the handler's lease, or gives nothing if it must wait. The probe only reads, and is let in with no lease. */
  async admit(submission: Submission, { process, runId }: RunHandle): Promise<{ lease?: HandlerLease } | undefined> {
    if (isProbe(submission.payload)) return {};
    try {
      const [claims, wanted] = [this.#ownClaims, contenderOf(submission)];
      // An adopted agent has no FLEET_OWNER, so it counts as this party's only if the lease names it.
      const { pid } = executingHop(submission)?.generation ?? {};
      const agent = pid === undefined ? undefined : this.dispatch.host.processes.identify(pid);
      const { lease } = await claims.claim({
        ...wanted,
        owner: wanted.party,
        holder: process,
        agent,
        eventId: submission.eventId,
        runId,
      });
      return { lease: { id: lease.leaseId, ledger: claims.directory } };
    } catch (error) {
      await this.#hold(submission, holdFor(error));
      return undefined;
    }
  }

  async #isAsFrozen({ payload }: Submission): Promise<boolean> {
    try {
      return isStillRegistered((await this.dispatch.fileSettings()).adoption.registry, payload);
    } catch (error) {
      if (error instanceof ConfigurationError) return false;
      throw error;
    }
  }

  async #hold({ eventId }: Submission, hold: Hold): Promise<void> {
    await this.dispatch.commitIfAny((state) => holdSubmission(state, { type: "task.held", eventId, ...hold }));
  }

  get #ownClaims(): Claims {
    return this.claims.at(claimsDirectory(this.dispatch.leaseEnv));
  }
}

function contenderOf({ payload }: Submission): Contender {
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
