import { randomInt } from "node:crypto";
import type { RunFolder } from "../adapters/processes/run-folder.js";
import type { StartRequest } from "../commands/admission.js";
import { limitsOf } from "../commands/admission.js";
import { allowanceOf } from "../commands/budget.js";
import type { StartJob } from "../commands/jobs.js";
import { PlanOutdated, startJob } from "../commands/jobs.js";
import { retryPolicy } from "../config/policies.js";
import type { LoadedFleet } from "../config/types.js";
import { FleetManagerStateDirError } from "../errors/fleet.js";
import { CommitOutcomeUnknownError } from "../errors/ledger.js";
import { RunStartError } from "../errors/runs.js";
import { isoTime } from "../events/commit.js";
import type { JobStarted } from "../events/job.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import { CAPABILITIES } from "../events/runtime.js";
import type { Job } from "../projections/job.js";
import { evolveJob, isSettled, sessionWrittenBy } from "../projections/job.js";
import { startRun } from "../runs/runner.js";
import { keepReserve } from "../state/disk-room.js";
import type { FleetStore } from "../state/fleet-store.js";
import { bestEffort } from "../store/cache-file.js";
import { leaseTermsOf, refuseEarly } from "./early-checks.js";
import type { Fleet } from "./fleet.js";
import { spentItemsOf } from "./item-history.js";
import { refuseIfHooksAreDue, takeLease } from "./leases.js";
import type { JobPlan, Started } from "./plan.js";
import { promptFault } from "./prompt.js";
import type { AgentCommand } from "./steps/agent.js";
import { prepareAgent } from "./steps/agent.js";
import { planSteps } from "./steps/kinds.js";
import { userOfSession } from "./transcripts/session-use.js";

/**
 * The one way that a job starts. Gives a job that has already ended if its program could not be run, and nothing if its
 * request was not due. `makePlan` is called again if the config or the budget changes before the start is recorded.
 */
export async function launch(fleet: Fleet, makePlan: () => JobPlan | undefined): Promise<Started | undefined> {
  for (;;) {
    try {
      const { loaded } = fleet;
      const plan = makePlan();
      const job = plan && (await attempt(fleet, plan, loaded));
      return plan && job && { job, plan };
    } catch (error) {
      if (!(error instanceof PlanOutdated)) throw error;
      await fleet.catchUpWithSupervisor();
    }
  }
}

async function attempt(fleet: Fleet, asked: JobPlan, plannedFrom: LoadedFleet): Promise<Job | undefined> {
  await refuseEarly(fleet, asked);
  const plan = asked.request.kind === "schedule" ? asOccurrence(asked, asked.request) : asked;
  const { store, watcher } = fleet;
  const { qualifiedName: agent, runtime } = plan.agent.config;
  const [leaseTerms, budget] = [leaseTermsOf(fleet, plan), budgetOf(fleet, plan)];
  const retry = retryPolicy(plan.agent.config, plan.attempt ?? 1);

  keepReserve(store);
  const { jobId, folder } = newJobFolder(store, plan.granted?.jobId);
  const setup = { jobId, folder, config: plannedFrom.config, leaseTerms, capUsd: budget?.capUsd };
  let lease: JobStarted["lease"];
  let started: Job | undefined;
  const cleanUp = () => {
    // A job that waits for a worker, or has hooks to run, needs the settings in its folder.
    if (started && !isSettled(started)) folder.removeInputs();
    else bestEffort(() => store.host.disk.remove(folder.path));
    const held = lease;
    lease = undefined;
    return store.claims.giveUp(held);
  };
  try {
    const prepared = await prepareAgent(store, plan, setup);
    const hooks = planSteps(store, plan, setup);
    const job = { jobId, agent, runtime, ...plan.facts, budget, retry, hooks, watcher: store.host.processes.self };
    const record = async (more: Partial<StartJob["job"]>, obstacle: string | undefined) => {
      started = await commitStart(fleet, plan, plannedFrom, {
        request: plan.request,
        job: { ...job, ...more },
        obstacle,
      });
    };
    const spawn = async ({ run, ...facts }: AgentCommand) => {
      let hasProcess = false;
      const recorder = {
        async record(process: ProcessIdentity) {
          hasProcess = true;
          const taken = await takeLease(store, plan.facts.cwd, leaseTerms, jobId, process);
          lease = taken.lease;
          await record({ ...facts, process, lease }, taken.obstacle);
          return started !== undefined && !started.end;
        },
        // With no process, the failure has yet to be recorded.
        abandon: () => hasProcess && cleanUp(),
      };
      return startRun(store.host, run, recorder).catch((error) =>
        error instanceof RunStartError ? record({}, error.message) : Promise.reject(error),
      );
    };
    const run = await ("run" in prepared ? spawn(prepared) : record({}, prepared.obstacle));
    if (!run) await cleanUp();
    if (started && !isSettled(started)) watcher.watch(jobId, run?.exited);
    return started;
  } catch (error) {
    // If the start did land, the watch records that the program never ran.
    if (error instanceof CommitOutcomeUnknownError) watcher.watch(jobId);
    else await cleanUp();
    throw error;
  }
}

/** An occurrence whose prompt is too long is recorded even so, as a job that could not start. */
function asOccurrence(plan: JobPlan, request: Extract<StartRequest, { kind: "schedule" }>): JobPlan {
  const counted = { ...plan, request: { ...request, occurrence: plan.occurrence?.() } };
  const obstacle = promptFault(plan);
  return obstacle
    ? { ...counted, obstacle, facts: { ...plan.facts, prompt: undefined, workItems: undefined } }
    : counted;
}

function budgetOf(fleet: Fleet, { granted, agent }: JobPlan): JobStarted["budget"] {
  if (granted) return granted.budget;
  const { runtime, qualifiedName } = agent.config;
  if (!CAPABILITIES[runtime].reportsCost) return undefined;
  const state = fleet.store.ledger.read();
  const { budgets } = limitsOf(state, qualifiedName, fleet.ownLimits(qualifiedName));
  return allowanceOf(state, qualifiedName, budgets, fleet.store.host.clock.now());
}

/** Adds to the command what must be looked up under the ledger's lock. */
async function commitStart(
  fleet: Fleet,
  plan: JobPlan,
  plannedFrom: LoadedFleet,
  command: StartJob,
): Promise<Job | undefined> {
  const { store } = fleet;
  const sessionId = sessionWrittenBy(command.job);
  const commit = await store.ledger.commit((state, now) => {
    // A granted job has the definition that its coordinator checked.
    if (!plan.granted && (fleet.loaded !== plannedFrom || fleet.isBehindSupervisor(state))) throw new PlanOutdated();
    const obstacle = command.obstacle ?? (sessionId && userOfSession(store, state, sessionId));
    const job = { ...command.job, spentItems: plan.hasFreeItems ? undefined : spentItemsOf(store, plan.facts) };
    const events = startJob(state, { ...command, job, obstacle, ownLimits: fleet.ownLimits(job.agent) }, now);
    if (events.length === 0) return events;
    plan.checkItems?.();
    if (job.lease) refuseIfHooksAreDue(store, state, plan.facts.cwd, leaseTermsOf(fleet, plan));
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
