import { randomInt } from "node:crypto";
import type { RunFolder } from "../adapters/processes/run-folder.js";
import type { Budgets } from "../commands/budget.js";
import { AllowanceChanged, allowanceOf } from "../commands/budget.js";
import type { StartJob } from "../commands/jobs.js";
import { startJob } from "../commands/jobs.js";
import { retryPolicy } from "../config/policies.js";
import { FleetManagerStateDirError } from "../errors/fleet.js";
import { CommitOutcomeUnknownError } from "../errors/ledger.js";
import { isoTime } from "../events/commit.js";
import type { JobStarted } from "../events/job.js";
import { CAPABILITIES } from "../events/runtime.js";
import type { Job } from "../projections/job.js";
import { evolveJob, isSettled, sessionWrittenBy } from "../projections/job.js";
import { keepReserve } from "../state/disk-room.js";
import type { FleetStore } from "../state/fleet-store.js";
import { bestEffort } from "../store/cache-file.js";
import { leaseTermsOf, limitsOf, refuseEarly } from "./admission.js";
import type { Fleet } from "./fleet.js";
import { spentItemsOf } from "./item-history.js";
import { type LeaseTerms, refuseIfHooksAreDue, takeLease } from "./leases.js";
import type { JobPlan } from "./plan.js";
import { prepare } from "./prepare.js";
import { promptFault } from "./prompt.js";
import { planHooks } from "./steps/settings.js";
import { userOfSession } from "./transcripts/session-use.js";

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

async function attempt(fleet: Fleet, asked: JobPlan): Promise<Job | undefined> {
  await refuseEarly(fleet, asked);
  const plan = asked.occurrence ? withoutOversizedPrompt(asked) : asked;
  const { store, watcher } = fleet;
  const { qualifiedName: agent, runtime } = plan.agent.config;
  const [limits, terms] = [limitsOf(fleet, plan), leaseTermsOf(fleet, plan)];
  const occurrence = plan.occurrence?.();
  const budget = budgetOf(store, plan, limits.budgets);
  const retry = retryPolicy(plan.agent.config, plan.attempt ?? 1);

  keepReserve(store);
  const { jobId, folder } = newJobFolder(store, plan.granted?.jobId);
  const setup = { jobId, folder, config: fleet.loaded.config, party: terms.party, capUsd: budget?.capUsd };
  const { gate, obstacle, ...prepared } = await prepare(store, plan, setup);
  let lease: JobStarted["lease"];
  const abandon = async () => {
    // In this order the wrapper has nowhere to leave an exit file.
    bestEffort(() => store.host.disk.remove(folder.path));
    gate?.close();
    await store.claims.giveUp(lease);
  };
  try {
    const hooks = planHooks(store, plan, setup, terms);
    const taken = prepared.process ? await takeLease(store, plan.facts.cwd, terms, jobId, prepared.process) : {};
    lease = taken.lease;
    const { self } = store.host.processes;
    const started = await commitStart(store, plan, terms, {
      job: { jobId, agent, runtime, ...plan.facts, ...prepared, budget, retry, hooks, lease, watcher: self },
      ...limits,
      budgets: plan.granted ? undefined : limits.budgets,
      occurrence,
      obstacle: obstacle ?? taken.obstacle,
    });
    if (gate && started && !started.end) {
      gate.open();
      watcher.watch(jobId, gate.exited);
    } else if (started && !isSettled(started)) {
      // It waits for a worker, or has hooks, whose settings are in its folder.
      gate?.close();
      folder.removeInputs();
      await store.claims.giveUp(lease);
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

/** An occurrence is recorded even so, as a job that could not start. */
function withoutOversizedPrompt(plan: JobPlan): JobPlan {
  const obstacle = promptFault(plan);
  return obstacle ? { ...plan, obstacle, facts: { ...plan.facts, prompt: undefined, workItems: undefined } } : plan;
}

function budgetOf({ ledger, host }: FleetStore, { granted, agent }: JobPlan, budgets: Budgets): JobStarted["budget"] {
  if (granted) return granted.budget;
  const { runtime, qualifiedName } = agent.config;
  return CAPABILITIES[runtime].reportsCost
    ? allowanceOf(ledger.read(), qualifiedName, budgets, host.clock.now())
    : undefined;
}

/** Adds to the command what must be looked up under the ledger's lock. */
async function commitStart(
  store: FleetStore,
  plan: JobPlan,
  terms: LeaseTerms,
  command: StartJob,
): Promise<Job | undefined> {
  const sessionId = sessionWrittenBy(command.job);
  const commit = await store.ledger.commit((state, now) => {
    const obstacle = command.obstacle ?? (sessionId && userOfSession(store, state, sessionId));
    const spentItems = plan.hasFreeItems ? undefined : spentItemsOf(store, plan.facts);
    const events = startJob(state, { ...command, job: { ...command.job, spentItems }, obstacle }, now);
    if (events.length === 0) return events;
    plan.checkItems?.();
    if (command.job.lease) refuseIfHooksAreDue(store, state, plan.facts.cwd, terms);
    return events;
  });
  return commit?.events.reduce<Job | undefined>((job, event) => evolveJob(job, event, commit), undefined);
}

/** Making the folder is what reserves the id. */
function newJobFolder(store: FleetStore, grantedId?: string): { jobId: string; folder: RunFolder } {
  const { clock, disk } = store.host;
  try {
    for (;;) {
      const suffix = randomInt(36 ** 6).toString(36);
      const jobId = grantedId ?? `job-${isoTime(clock.now()).slice(0, 10)}-${suffix.padStart(6, "0")}`;
      const folder = store.folderOf(jobId);
      if (disk.makeDirectory(folder.path) || grantedId) return { jobId, folder };
    }
  } catch (error) {
    throw new FleetManagerStateDirError(store.stateDir, error);
  }
}
