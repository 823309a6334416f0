import { randomInt } from "node:crypto";
import type { RunFolder } from "../adapters/processes/run-folder.js";
import { limitsOf } from "../commands/admission.js";
import { allowanceOf } from "../commands/budget.js";
import { PlanOutdated, startJob } from "../commands/jobs.js";
import { retryPolicy } from "../config/policies.js";
import type { LoadedFleet } from "../config/types.js";
import { FleetManagerStateDirError } from "../errors/fleet.js";
import { CommitOutcomeUnknownError } from "../errors/ledger.js";
import { RunStartError } from "../errors/runs.js";
import { isoTime } from "../events/commit.js";
import type { JobStarted } from "../events/job.js";
import { CAPABILITIES } from "../events/runtime.js";
import type { Job } from "../projections/job.js";
import { evolveJob, isSettled, sessionWrittenBy } from "../projections/job.js";
import { type StartedRun, startRun } from "../runs/runner.js";
import { keepReserve } from "../state/disk-room.js";
import type { FleetStore } from "../state/fleet-store.js";
import { bestEffort } from "../store/cache-file.js";
import { leaseTermsOf } from "./early-checks.js";
import type { Fleet } from "./fleet.js";
import { spentItemsOf } from "./item-history.js";
import { refuseIfHooksAreDue, takeLease } from "./leases.js";
import type { JobPlan } from "./plan.js";
import type { AgentCommand } from "./steps/agent.js";
import { prepareAgent } from "./steps/agent.js";
import { planSteps } from "./steps/kinds.js";
import type { JobSetup } from "./steps/setup.js";
import { userOfSession } from "./transcripts/session-use.js";

/** One try at starting a planned job: prepare its steps, spawn the agent, take the lease, commit, and let it run. */
export class JobStart {
  readonly #store: FleetStore;
  readonly #setup: JobSetup;
  readonly #budget: JobStarted["budget"];
  #hooks: JobStarted["hooks"];
  #lease: JobStarted["lease"];
  /** Set once the start is on record. */
  #job: Job | undefined;

  /** `plannedFrom` is the config that the plan was made from. */
  constructor(
    private readonly fleet: Fleet,
    private readonly plan: JobPlan,
    private readonly plannedFrom: LoadedFleet,
  ) {
    this.#store = fleet.store;
    this.#budget = budgetOf(fleet, plan);
    const leaseTerms = leaseTermsOf(fleet, plan);
    keepReserve(fleet.store);
    const place = newJobFolder(fleet.store, plan.granted?.jobId);
    this.#setup = { ...place, config: plannedFrom.config, leaseTerms, capUsd: this.#budget?.capUsd };
  }

  /** Gives nothing if the request was not due. */
  async run(): Promise<Job | undefined> {
    const { watcher } = this.fleet;
    const { jobId } = this.#setup;
    try {
      const prepared = await prepareAgent(this.#store, this.plan, this.#setup);
      this.#hooks = planSteps(this.#store, this.plan, this.#setup);
      const run = await ("run" in prepared ? this.#spawn(prepared) : this.#commit({}, prepared.obstacle));
      if (!run) await this.#cleanUp();
      if (this.#job && !isSettled(this.#job)) watcher.watch(jobId, run?.exited);
      return this.#job;
    } catch (error) {
      // The start may have been committed. If so, the watch records that the program never ran.
      if (error instanceof CommitOutcomeUnknownError) watcher.watch(jobId);
      else await this.#cleanUp();
      throw error;
    }
  }

  async #spawn({ run, session, container }: AgentCommand): Promise<StartedRun | undefined> {
    const { jobId, leaseTerms } = this.#setup;
    let hasProcess = false;
    try {
      return await startRun(this.#store.host, run, {
        record: async (process) => {
          hasProcess = true;
          const { lease, obstacle } = await takeLease(this.#store, this.plan.facts.cwd, leaseTerms, jobId, process);
          this.#lease = lease;
          await this.#commit({ session, container, process, lease }, obstacle);
          return this.#job !== undefined && !this.#job.end;
        },
        // With no process, the failure has yet to be recorded.
        abandon: () => hasProcess && this.#cleanUp(),
      });
    } catch (error) {
      if (!(error instanceof RunStartError)) throw error;
      return this.#commit({}, error.message);
    }
  }

  async #commit(
    spawned: Pick<JobStarted, "session" | "container" | "process" | "lease">,
    knownObstacle: string | undefined,
  ): Promise<undefined> {
    const { fleet, plan } = this;
    const store = this.#store;
    const { config } = plan.agent;
    const facts = {
      ...{ jobId: this.#setup.jobId, agent: config.qualifiedName, runtime: config.runtime, ...plan.facts, ...spawned },
      budget: this.#budget,
      retry: retryPolicy(config, plan.attempt ?? 1),
      hooks: this.#hooks,
      watcher: store.host.processes.self,
    };
    const sessionId = sessionWrittenBy(facts);
    // These lookups must stay valid until the commit, so they are done under the ledger's lock.
    const commit = await store.ledger.commit((state, now) => {
      // A granted job has the definition that its coordinator checked.
      if (!plan.granted && (fleet.loaded !== this.plannedFrom || fleet.isBehindSupervisor())) throw new PlanOutdated();
      const obstacle = knownObstacle ?? (sessionId && userOfSession(store, state, sessionId));
      const job = { ...facts, spentItems: plan.hasFreeItems ? undefined : spentItemsOf(store, plan.facts) };
      const events = startJob(
        state,
        { request: plan.request, job, obstacle, ownLimits: fleet.ownLimits(job.agent) },
        now,
      );
      if (events.length === 0) return events;
      plan.checkItems?.();
      if (job.lease) refuseIfHooksAreDue(store, state, plan.facts.cwd, this.#setup.leaseTerms);
      return events;
    });
    this.#job = commit?.events.reduce<Job | undefined>((job, event) => evolveJob(job, event, commit), undefined);
  }

  /** Cleans up after a start whose program will not run here. It is safe to call twice. */
  #cleanUp(): Promise<void> {
    const { folder } = this.#setup;
    // A job that waits for a worker, or has hooks to run, needs the settings in its folder.
    if (this.#job && !isSettled(this.#job)) folder.removeInputs();
    else bestEffort(() => this.#store.host.disk.remove(folder.path));
    const lease = this.#lease;
    this.#lease = undefined;
    return this.#store.claims.giveUp(lease);
  }
}

function budgetOf(fleet: Fleet, { granted, agent }: JobPlan): JobStarted["budget"] {
  if (granted) return granted.budget;
  const { runtime, qualifiedName } = agent.config;
  if (!CAPABILITIES[runtime].reportsCost) return undefined;
  const state = fleet.store.ledger.read();
  const { budgets } = limitsOf(state, qualifiedName, fleet.ownLimits(qualifiedName));
  return allowanceOf(state, qualifiedName, budgets, fleet.store.host.clock.now());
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
