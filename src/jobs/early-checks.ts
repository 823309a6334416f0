import { admit } from "../commands/admission.js";
import { herdbookHome } from "../config/home.js";
import { sourceOf } from "../config/work-source.js";
import { InvalidArgumentError } from "../errors/base.js";
import { NoCoordinatorError } from "../errors/cluster.js";
import { DiskFullError } from "../errors/disk.js";
import { ConcurrencyLimitError } from "../errors/fleet.js";
import { WorkspaceOccupiedError } from "../errors/occupancy.js";
import { BudgetReachedError } from "../errors/work.js";
import { itemIdsOf } from "../projections/job.js";
import { refuseIfNearlyFull } from "../state/disk-room.js";
import { livingSupervisor } from "../state/outline.js";
import type { Fleet } from "./fleet.js";
import type { LeaseTerms } from "./leases.js";
import { partyOf, refuseIfHooksAreDue, refuseIfOccupied } from "./leases.js";
import type { JobPlan } from "./plan.js";
import { promptFault } from "./prompt.js";

/**
 * Throws early if recording the start would throw, which saves a spawn. It also checks what is outside the fleet's
 * ledger: the prompt's size, room on the disk, a coordinator and the workspace's leases.
 */
export async function refuseEarly(fleet: Fleet, plan: JobPlan): Promise<void> {
  const { ledger, host } = fleet.store;
  const { request } = plan;
  // For a schedule, the scheduler has just called `admit`, and there is no caller to tell that a prompt is too long.
  if (request.kind !== "schedule") {
    const fault = promptFault(plan);
    if (fault) throw new InvalidArgumentError(`Cannot start a job: ${fault}.`);
    const admission = admit(ledger.read(), request, host.clock.now(), fleet.ownLimits(request.agent));
    if (admission.verdict === "wait" && admission.toError) throw admission.toError();
  }
  // The job's lease needs disk space in HERDBOOK_HOME. A read-only agent needs none there or in its workspace.
  const onlyReads = plan.agent.config.workspace_claim === "off";
  refuseIfNearlyFull(fleet.store, ...(onlyReads ? [] : [plan.facts.cwd, herdbookHome(fleet.processEnv)]));
  if (plan.facts.remote) {
    if (!livingSupervisor(fleet.store, ledger.read())) throw new NoCoordinatorError(plan.agent.config.qualifiedName);
    return;
  }
  const terms = leaseTermsOf(fleet, plan);
  await refuseIfOccupied(fleet.store, plan.facts.cwd, terms);
  refuseIfHooksAreDue(fleet.store, ledger.read(), plan.facts.cwd, terms);
}

export function leaseTermsOf({ store, loaded, processEnv }: Fleet, { agent: { config }, facts }: JobPlan): LeaseTerms {
  const worksOnItems = itemIdsOf(facts).length > 0 || sourceOf(config, facts.schedule) !== undefined;
  const mode = config.workspace_claim ?? (worksOnItems ? "exclusive_in_repository" : "unless_home");
  return { party: partyOf(store, loaded), agentName: config.qualifiedName, mode, env: processEnv };
}

/** Whether a job was refused only for the time being. */
export function isCapacityError(error: unknown): boolean {
  return [ConcurrencyLimitError, BudgetReachedError, DiskFullError, WorkspaceOccupiedError, NoCoordinatorError].some(
    (kind) => error instanceof kind,
  );
}
