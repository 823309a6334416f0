import { budgetsOf, refuseIfSpent } from "../commands/budget.js";
import { checkCapacity } from "../commands/jobs.js";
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
 * Throws what the commit would, which saves a spawn, and refuses an oversized prompt.
 * The scheduler has checked an occurrence's limits, and nobody is there to be told of its prompt.
 */
export async function refuseEarly(fleet: Fleet, plan: JobPlan): Promise<void> {
  const { ledger, host } = fleet.store;
  if (!plan.occurrence) {
    const { maxConcurrent, bypassLimit, budgets } = limitsOf(fleet, plan);
    const agent = plan.agent.config.qualifiedName;
    const fault = promptFault(plan);
    if (fault) throw new InvalidArgumentError(`Cannot start a job: ${fault}.`);
    checkCapacity(ledger.read(), agent, { maxConcurrent, bypassLimit });
    refuseIfSpent(ledger.read(), agent, budgets, host.clock.now());
  }
  // HERDBOOK_HOME has the claims ledger, in which the job's lease must fit. An agent that only reads needs neither.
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

export function limitsOf({ outline: fleet }: Fleet, { agent: { outline }, bypassLimit }: JobPlan) {
  const budgets = budgetsOf(outline, fleet.budget);
  return { maxConcurrent: outline.maxConcurrent, bypassLimit, budgets };
}

export function leaseTermsOf({ store, loaded, processEnv }: Fleet, { agent: { config }, facts }: JobPlan): LeaseTerms {
  const worksOnItems = itemIdsOf(facts).length > 0 || sourceOf(config, facts.schedule) !== undefined;
  const mode = config.workspace_claim ?? (worksOnItems ? "exclusive_in_repository" : "unless_home");
  return { party: partyOf(store, loaded), agentName: config.qualifiedName, mode, env: processEnv };
}

/** Whether a job was refused only for the time being. */
export function isWantOfRoom(error: unknown): boolean {
  return [ConcurrencyLimitError, BudgetReachedError, DiskFullError, WorkspaceOccupiedError, NoCoordinatorError].some(
    (kind) => error instanceof kind,
  );
}
