import { randomInt } from "node:crypto";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import { AllowanceChanged, allowanceOf, budgetsOf, refuseIfSpent } from "../../commands/budget.js";
import type { StartJob } from "../../commands/jobs.js";
import { checkCapacity, startJob } from "../../commands/jobs.js";
import { retryPolicy } from "../../config/policies.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { NoCoordinatorError } from "../../errors/cluster.js";
import { ConcurrencyLimitError, FleetManagerStateDirError } from "../../errors/fleet.js";
import { CommitOutcomeUnknownError } from "../../errors/ledger.js";
import { WorkspaceOccupiedError } from "../../errors/occupancy.js";
import { BudgetReachedError } from "../../errors/work.js";
import { isoTime } from "../../events/commit.js";
import type { JobStarted } from "../../events/job.js";
import { isClaude } from "../../events/runtime.js";
import type { Job } from "../../projections/job.js";
import { evolveJob, isSettled, sessionWrittenBy } from "../../projections/job.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Fleet } from "../fleet.js";
import { planHooks } from "../hooks/settings.js";
import { livingSupervisor } from "../outline.js";
import { userOfSession } from "../sessions/use.js";
import type { FleetStore } from "../store.js";
import { spentItemsOf } from "../work/items.js";
import type { LeaseTerms } from "./leases.js";
import { giveUpLease, partyOf, refuseIfOccupied, takeLease } from "./leases.js";
import type { JobPlan } from "./plan.js";
import { prepare } from "./prepare.js";
import { promptFault } from "./prompt.js";

/**
 * The one way that a job starts: spawn it behind a gate, take its lease, commit, open the gate.
 * Gives a job that has already ended if it could not start, and nothing if its occurrence or retry was no longer due.
 */
export async function launch(fleet: Fleet, plan: JobPlan): Promise<Job | undefined> {
  for (;;) {
    try {
      return await attempt(fleet, plan);
    } catch (error) {
      if (!(error instanceof AllowanceChanged)) throw error;
    }
  }
}

/** These are judged again at the commit. Refusing now saves a spawn, and keeps an oversized prompt out of the ledger. */
export async function refuseEarly(fleet: Fleet, plan: JobPlan): Promise<void> {
  const { ledger, host } = fleet.store;
  if (!plan.occurrence) {
    const { maxConcurrent, bypassLimit, budgets } = limitsOf(fleet, plan);
    const agent = plan.agent.config.qualifiedName;
    if (promptFault(plan)) throw new InvalidArgumentError(`Cannot start a job: ${promptFault(plan)}.`);
    checkCapacity(ledger.read(), agent, { maxConcurrent, bypassLimit });
    refuseIfSpent(ledger.read(), agent, budgets, host.clock.now());
  }
  if (!plan.facts.remote) await refuseIfOccupied(fleet.store, plan.facts.cwd, leaseTermsOf(fleet, plan));
  else if (!livingSupervisor(fleet.store, ledger.read())) throw new NoCoordinatorError(plan.agent.config.qualifiedName);
}

async function attempt(fleet: Fleet, plan: JobPlan): Promise<Job | undefined> {
  await refuseEarly(fleet, plan);
  const { store, watcher } = fleet;
  const { ledger, host } = store;
  const { qualifiedName: agent, runtime } = plan.agent.config;
  const [limits, terms] = [limitsOf(fleet, plan), leaseTermsOf(fleet, plan)];
  const occurrence = plan.occurrence?.();
  const budget = plan.granted
    ? plan.granted.budget
    : isClaude(runtime)
      ? allowanceOf(ledger.read(), agent, limits.budgets, host.clock.now())
      : undefined;
  const retry = retryPolicy(plan.agent.config, plan.attempt ?? 1);

  const { jobId, folder } = newJobFolder(store, plan.granted?.jobId);
  const setting = { jobId, folder, config: fleet.loaded.config, party: terms.party, capUsd: budget?.capUsd };
  const { gate, obstacle, ...prepared } = await prepare(store, plan, setting);
  const facts = promptFault(plan) ? { ...plan.facts, prompt: undefined, workItems: undefined } : plan.facts;
  let lease: JobStarted["lease"];
  const abandon = async () => {
    // In this order the wrapper has nowhere to leave an exit file.
    bestEffort(() => host.disk.remove(folder.path));
    gate?.close();
    await giveUpLease(store, lease);
  };
  try {
    const hooks = planHooks(store, plan, setting, terms);
    const taken = prepared.process ? await takeLease(store, facts.cwd, terms, jobId, prepared.process) : {};
    lease = taken.lease;
    const job = {
      jobId,
      agent,
      runtime,
      ...facts,
      ...prepared,
      budget,
      retry,
      hooks,
      lease,
      watcher: host.processes.self,
    };
    const budgets = plan.granted ? undefined : limits.budgets;
    const command: StartJob = { job, ...limits, budgets, occurrence, obstacle: obstacle ?? taken.obstacle };
    const commit = await ledger.commit((state, now) => {
      const sessionId = sessionWrittenBy(job);
      const rival = sessionId && userOfSession(store, state, sessionId);
      const spentItems = plan.hasFreeItems ? undefined : spentItemsOf(store, facts);
      const events = startJob(
        state,
        { ...command, job: { ...job, spentItems }, obstacle: command.obstacle ?? rival },
        now,
      );
      if (events.length > 0) plan.checkItems?.();
      return events;
    });
    const started = commit?.events.reduce<Job | undefined>(
      (sofar, event) => evolveJob(sofar, event, commit),
      undefined,
    );
    if (gate && started && !started.end) {
      gate.open();
      watcher.watch(jobId, gate.exited);
    } else if (started && !isSettled(started)) {
      // It waits for a worker, or has hooks, whose settings are in its folder.
      gate?.close();
      folder.removeInputs();
      await giveUpLease(store, lease);
      watcher.watch(jobId);
    } else {
      await abandon();
    }
    return started;
  } catch (error) {
    if (error instanceof CommitOutcomeUnknownError) {
      // If the start did land, the watch records that the program never ran.
      gate?.close();
      watcher.watch(jobId, gate?.exited);
    } else {
      await abandon();
    }
    throw error;
  }
}

function limitsOf({ outline: fleet }: Fleet, { agent: { outline }, bypassLimit }: JobPlan) {
  const budgets = budgetsOf(outline, fleet.budget);
  return { maxConcurrent: outline.maxConcurrent, bypassLimit, budgets };
}

function leaseTermsOf(
  { store, loaded, processEnv }: Fleet,
  { agent: { config }, namesDirectory }: JobPlan,
): LeaseTerms {
  const mode = config.workspace_claim ?? (namesDirectory ? "unless_home" : "off");
  return { party: partyOf(store, loaded), agentName: config.qualifiedName, mode, env: processEnv };
}

/** Making the folder is what reserves the id. */
function newJobFolder(store: FleetStore, grantedId?: string): { jobId: string; folder: RunFolder } {
  const { clock, disk } = store.host;
  try {
    for (;;) {
      const jobId =
        grantedId ??
        `job-${isoTime(clock.now()).slice(0, 10)}-${randomInt(36 ** 6)
          .toString(36)
          .padStart(6, "0")}`;
      const folder = store.folderOf(jobId);
      if (disk.makeDirectory(folder.path) || grantedId) return { jobId, folder };
    }
  } catch (error) {
    throw new FleetManagerStateDirError(store.stateDir, error);
  }
}

/** Whether the job may well start later. */
export function isWantOfRoom(error: unknown): boolean {
  return [ConcurrencyLimitError, BudgetReachedError, WorkspaceOccupiedError, NoCoordinatorError].some(
    (kind) => error instanceof kind,
  );
}
