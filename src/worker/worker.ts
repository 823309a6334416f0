import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import manifest from "../../package.json" with { type: "json" };
import { Mask } from "../adapters/mask.js";
import { connectionOptions } from "../adapters/nats/options.js";
import { encode, identityOf, type Offer, SYNC_MS } from "../cluster/protocol.js";
import { requireCluster } from "../cluster/settings.js";
import { passOnStops } from "../commands/cluster.js";
import { Alarm } from "../common/alarm.js";
import { withoutRepeats } from "../common/without-repeats.js";
import { secretsOf } from "../config/secrets.js";
import { toError } from "../errors/base.js";
import { ClusterError } from "../errors/cluster.js";
import { listSome } from "../errors/list-some.js";
import type { WorkerProfile } from "../events/cluster.js";
import type { Fleet } from "../jobs/fleet.js";
import { launch } from "../jobs/launch.js";
import type { JobPlan } from "../jobs/plan.js";
import { watchedJobs } from "../projections/running-jobs.js";
import { recordedJob } from "../state/job-history.js";
import { leftoverSweeper } from "../supervisor/leftover-sweeper.js";
import { outputPruner } from "../supervisor/retention.js";
import { Supervisor } from "../supervisor/supervisor.js";
import { Contact } from "./contact.js";
import { Declined, planOffer } from "./offers.js";
import { Outbox } from "./outbox.js";
import type { Spool } from "./spool.js";

export interface WorkerOptions {
  name: string;
  labels: string[];
  slots: number;
  tell(message: string): void;
}

/** How often running jobs' files are looked at. */
const PUMP_MS = 50;
/** How long a worker that has drained waits for a coordinator that does not answer. */
const DRAIN_TIMEOUT_MS = 10_000;

/** Runs the jobs that its coordinator grants it, as local jobs in a ledger of its own, and reports on them. */
export class Worker {
  readonly #alarm: Alarm;
  readonly #outbox: Outbox;
  /** By job id, from the offer until the job is in the ledger or will never be. */
  readonly #starting = new Set<string>();
  readonly #warn = withoutRepeats((message: string) => this.fleet.watcher.onError(new ClusterError(message)));
  #contact: Contact | undefined;
  #home = "";
  #syncDueAt = 0;
  #isSyncing = false;
  #isDraining = false;
  #exit: { error?: Error } | undefined;

  constructor(
    private readonly fleet: Fleet,
    private readonly options: WorkerOptions,
  ) {
    this.#alarm = new Alarm(fleet.store.host.clock);
    this.#outbox = new Outbox(
      fleet.store,
      (message) => this.#contact?.send(message),
      () => this.#mask(),
    );
  }

  /** It takes no more jobs, and `run` resolves once those that it has are reported. */
  drain(): void {
    this.#isDraining = true;
    this.#syncSoon();
  }

  /** `run` ends at once. Jobs go on, and are reported when the worker next runs. */
  quit(error?: Error): void {
    this.#exit ??= { error };
    this.#alarm.ring();
  }

  async run(): Promise<void> {
    const { fleet } = this;
    const { store, watcher, loaded } = fleet;
    const settings = requireCluster(loaded);
    // Fail now if the credentials cannot be read. The link would retry for ever.
    connectionOptions(settings, loaded.config.configDir, fleet.env);
    const supervisor = await this.#becomeSupervisor();
    const contact = new Contact(fleet, settings, this.options.name, {
      onOffer: (offer) => fleet.underWay(this.#consider(offer)).catch(watcher.onError),
      onNudge: () => this.#syncSoon(),
      onRefusal: (error) => this.quit(error),
      tell: (message) => this.options.tell(message),
    });
    this.#contact = contact;
    const unfollow = store.ledger.follow(this.#alarm.ring);
    try {
      await this.#loop();
      if (this.#exit?.error) throw this.#exit.error;
      await contact.leave(this.#profile());
    } finally {
      unfollow();
      await contact.close();
      await fleet.startsUnderWay();
      await supervisor.resign();
    }
  }

  /** As the supervisor of its own state directory, it is the only worker there, and adopts what an earlier one left. */
  async #becomeSupervisor(): Promise<Supervisor> {
    const { store, watcher } = this.fleet;
    const prune = outputPruner(this.fleet);
    const supervisor = await Supervisor.acquire(store, watcher, {
      checkIntervalMs: SYNC_MS,
      fire: async () => {},
      duties: [() => (this.#outbox.isCaughtUp ? prune() : undefined), leftoverSweeper(this.fleet)],
      onError: watcher.onError,
      onLedgerLost: (error) => this.quit(error),
      onReloadRequested: () => {},
      onDismissed: (timeoutMs) => (timeoutMs === undefined ? this.quit() : this.drain()),
    });
    this.#home = identityOf(store);
    supervisor.run();
    return supervisor;
  }

  async #loop(): Promise<void> {
    const { ledger, host } = this.fleet.store;
    for (let drainedAt: number | undefined; !this.#exit;) {
      const now = host.clock.monotonic();
      if (now >= this.#syncDueAt && !this.#isSyncing) this.#sync().catch(this.fleet.watcher.onError);
      const { spools, isAnswered, answeredAt } = this.#outbox;
      for (const spool of spools) this.#report(spool);

      const isDrained = this.#isDraining && this.#starting.size === 0 && watchedJobs(ledger.read()).length === 0;
      drainedAt = isDrained ? (drainedAt ?? now) : undefined;
      if (isDrained && spools.length === 0) return;
      if (drainedAt !== undefined && now - Math.max(drainedAt, answeredAt) > DRAIN_TIMEOUT_MS) {
        const jobIds = listSome(spools.map(({ claim }) => claim.jobId));
        throw new ClusterError(
          `The coordinator does not answer, and has no result of ${jobIds}. Start this worker again to report them.`,
        );
      }

      // A spool that needs the coordinator's confirmation to go on, or to close, does not wait for the usual check-in.
      const blocked = spools.filter(({ isWaiting }) => isWaiting || isDrained);
      const restMs = blocked.some(({ isMoving }) => isMoving) ? PUMP_MS / 5 : PUMP_MS * 2;
      if (isAnswered && blocked.length > 0) this.#syncDueAt = Math.min(this.#syncDueAt, answeredAt + restMs);
      const untilSyncMs = this.#isSyncing ? SYNC_MS : this.#syncDueAt - now;
      await this.#alarm.sleep(Math.min(untilSyncMs, spools.length > 0 ? PUMP_MS : SYNC_MS));
    }
  }

  #report(spool: Spool): void {
    try {
      if (!this.#starting.has(spool.claim.jobId)) this.#outbox.pump(spool);
    } catch (error) {
      this.#warn(`It cannot report on a job: ${toError(error).message}`);
    }
  }

  #syncSoon(): void {
    this.#syncDueAt = 0;
    this.#alarm.ring();
  }

  async #sync(): Promise<void> {
    const { store } = this.fleet;
    this.#syncDueAt = store.host.clock.monotonic() + SYNC_MS;
    const [running, { spools }] = [[...store.ledger.read().jobs.keys()], this.#outbox];
    this.#isSyncing = true;
    const answer = await this.#contact?.checkIn(this.#profile()).finally(() => (this.#isSyncing = false));
    this.#alarm.ring();
    this.#outbox.reconcile(answer, spools);
    if (answer) await store.commitIfAny((state) => passOnStops(state, answer.claims, running));
  }

  /** The coordinator is another machine, and gets none of this one's secrets. */
  #mask(): Mask {
    return new Mask(secretsOf(this.fleet.loaded.config, this.fleet.env, this.#contact?.tokenVariables));
  }

  #profile(): WorkerProfile {
    const { name: worker, labels, slots } = this.options;
    const machine = { home: this.#home, host: hostname(), version: manifest.version };
    return { worker, labels, slots, ...machine, isDraining: this.#isDraining };
  }

  async #consider(offer: Offer): Promise<void> {
    const { jobId } = offer;
    const { name: worker, slots, labels } = this.options;
    const decline = (detail?: string) => this.#contact?.send(encode({ type: "declined", jobId, worker, detail }));
    const watched = watchedJobs(this.fleet.store.ledger.read()).map(({ start }) => start.jobId);
    const busy = new Set([...this.#starting, ...watched]);
    if (busy.has(jobId)) return;
    if (this.#isDraining || this.#exit || busy.size >= slots) return decline();
    this.#starting.add(jobId);
    try {
      await this.#start(offer, await planOffer(this.fleet, offer, labels));
    } catch (error) {
      const reason =
        error instanceof Declined ? error.message : `could not start it: ${toError(error).message.replace(/\.$/, "")}`;
      decline(`${worker} ${this.#mask().text(reason)}`);
      this.#warn(`It declines a job of ${offer.agent}, as it ${reason}.`);
    } finally {
      this.#starting.delete(jobId);
      this.#alarm.ring();
    }
  }

  /** Only the answer to this request starts the job. If a claim is granted and the answer is lost, the job is given back. */
  async #start({ jobId, digest }: Offer, plan: JobPlan): Promise<void> {
    const claim = { jobId, worker: this.options.name, claimId: randomUUID() };
    const { intents } = this.#outbox;
    intents.note(claim.claimId);
    const isGranted = await this.#contact?.claim({ ...claim, digest, directory: plan.facts.cwd });
    if (isGranted) {
      this.#outbox.open({ ...claim, sizes: [0, 0, 0] });
      const granted: JobPlan = { ...plan, tokenVariables: this.#contact?.tokenVariables };
      if (!recordedJob(this.fleet.store, jobId)) await launch(this.fleet, () => granted);
    }
    if (isGranted !== undefined) intents.drop(claim.claimId);
  }
}
