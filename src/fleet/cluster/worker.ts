import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { join } from "node:path";
import manifest from "../../../package.json" with { type: "json" };
import { Link } from "../../adapters/nats/link.js";
import { connectionOptions } from "../../adapters/nats/options.js";
import { DEFAULT_GRACE_MS, requestStop } from "../../commands/jobs.js";
import { toError } from "../../errors/base.js";
import { ClusterError } from "../../errors/cluster.js";
import { listSome } from "../../errors/fleet.js";
import { entryIn } from "../../projections/entry.js";
import { watchedJobs } from "../../projections/fleet.js";
import { Alarm } from "../../store/alarm.js";
import type { Fleet } from "../fleet.js";
import { recordedJob } from "../jobs/history.js";
import { launch } from "../jobs/launch.js";
import { leftoverSweeper } from "../jobs/leftovers.js";
import type { JobPlan } from "../jobs/plan.js";
import { Retention } from "../retention.js";
import { Supervisor } from "../supervisor.js";
import { withoutRepeats } from "../without-repeats.js";
import { Declined, planOffer } from "./offers.js";
import {
  type Answer,
  answerSchema,
  decode,
  encode,
  identityOf,
  type Offer,
  type OpenClaim,
  offerSchema,
  PROTOCOL,
  type Question,
  type Report,
  SYNC_MS,
} from "./protocol.js";
import { Intents, resultOf } from "./results.js";
import { clusterNameOf, requireCluster } from "./settings.js";
import { Spool } from "./spool.js";

export interface WorkerOptions {
  name: string;
  labels: string[];
  slots: number;
  tell(message: string): void;
}

/** How often running jobs' files are looked at. */
const PUMP_MS = 50;
/** How long a worker that has drained waits for a coordinator that does not answer. */
const PARTING_MS = 10_000;
const INTENT_MS = 3_600_000;

/** Runs the jobs that its coordinator grants it, as local jobs in a ledger of its own, and reports on them. */
export class Worker {
  readonly #session = randomUUID();
  readonly #alarm: Alarm;
  readonly #intents: Intents;
  readonly #spools = new Map<string, Spool>();
  /** By job id, from the offer until the job is in the ledger or will never be. */
  readonly #starting = new Set<string>();
  #link: Link | undefined;
  #home = "";
  #fleetId: string | undefined;
  readonly #fleetFile: string;
  #term: string | undefined;
  #syncDueAt = 0;
  #answeredAt = Number.NEGATIVE_INFINITY;
  #isSyncing = false;
  #isAnswered = false;
  readonly #tell = withoutRepeats((message: string) => this.options.tell(message));
  readonly #complain = withoutRepeats((message: string) => this.fleet.watcher.onError(new ClusterError(message)));
  #isDraining = false;
  #exit: { error?: Error } | undefined;

  constructor(
    private readonly fleet: Fleet,
    private readonly options: WorkerOptions,
  ) {
    this.#alarm = new Alarm(fleet.store.host.clock);
    this.#intents = new Intents(fleet.store);
    this.#fleetFile = join(fleet.store.stateDir, "fleet-id");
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
    const options = () => connectionOptions(settings, loaded.config.configDir, fleet.env);
    options();
    const supervisor = await this.#takeOffice();
    const unfollow = store.ledger.follow(this.#alarm.ring);
    this.#link = new Link({
      cluster: clusterNameOf(settings),
      worker: this.options.name,
      options,
      receive: async (bytes) =>
        void fleet.underWay(this.#consider(decode(offerSchema, bytes).message)).catch(watcher.onError),
      answer: async () => void this.#syncSoon(),
      onChange: (fault) => {
        this.#term = undefined;
        if (fault) this.#tell(`${fault}. Running jobs go on, and their output is kept.`);
        else this.#syncSoon();
      },
    });
    try {
      await this.#loop();
      if (this.#exit?.error) throw this.#exit.error;
      await this.#ask(this.#syncQuestion(true));
    } finally {
      unfollow();
      await this.#link.close();
      await fleet.startsUnderWay();
      await supervisor.resign();
    }
  }

  /** As the supervisor of its own state directory, it is the only worker there, and adopts what an earlier one left. */
  async #takeOffice(): Promise<Supervisor> {
    const { store, watcher } = this.fleet;
    const retention = new Retention(this.fleet);
    const supervisor = await Supervisor.takeOffice(store, watcher, {
      checkIntervalMs: SYNC_MS,
      fire: async () => {},
      duties: [
        // Only while the coordinator has all the output of the jobs that have ended.
        () =>
          void (
            this.#isAnswered &&
            [...this.#spools.values()].every(({ claim }) => store.ledger.read().jobs.has(claim.jobId)) &&
            retention.keep()
          ),
        leftoverSweeper(store, watcher.onError),
      ],
      onError: watcher.onError,
      onLedgerLost: (error) => this.quit(error),
      onReloadRequested: () => {},
      onDismissed: (timeoutMs) => (timeoutMs === undefined ? this.quit() : this.drain()),
    });
    this.#home = identityOf(store);
    this.#fleetId = store.host.disk.readFile(this.#fleetFile)?.toString() || undefined;
    supervisor.run();
    return supervisor;
  }

  async #loop(): Promise<void> {
    const { ledger, host } = this.fleet.store;
    for (let idleSince: number | undefined; !this.#exit; ) {
      const now = host.clock.monotonic();
      if (now >= this.#syncDueAt && !this.#isSyncing) this.#sync().catch(this.fleet.watcher.onError);
      for (const spool of this.#spools.values()) this.#tend(spool);
      const isIdle = this.#isDraining && this.#starting.size === 0 && watchedJobs(ledger.read()).length === 0;
      idleSince = isIdle ? (idleSince ?? now) : undefined;
      const spools = [...this.#spools.values()];
      if (isIdle && spools.length === 0) return;
      if (idleSince !== undefined && now - Math.max(idleSince, this.#answeredAt) > PARTING_MS) {
        const jobIds = listSome(spools.map(({ claim }) => claim.jobId));
        throw new ClusterError(
          `The coordinator does not answer, and has no result of ${jobIds}. Start this worker again to report them.`,
        );
      }
      const blocked = spools.filter(({ isWaiting }) => isWaiting || isIdle);
      const restMs = blocked.some(({ isMoving }) => isMoving) ? PUMP_MS / 5 : PUMP_MS * 2;
      if (this.#isAnswered && blocked.length > 0)
        this.#syncDueAt = Math.min(this.#syncDueAt, this.#answeredAt + restMs);
      const untilSyncMs = this.#isSyncing ? SYNC_MS : this.#syncDueAt - now;
      await this.#alarm.sleep(Math.min(untilSyncMs, this.#spools.size > 0 ? PUMP_MS : SYNC_MS));
    }
  }

  #tend(spool: Spool): void {
    if (!this.#isAnswered || this.#starting.has(spool.claim.jobId)) return;
    try {
      const ending = spool.hasEnding ? undefined : resultOf(this.fleet.store, spool.claim, this.#intents);
      if (ending) spool.endWith(ending);
      spool.pump();
    } catch (error) {
      this.#complain(`It cannot report on a job: ${toError(error).message}`);
    }
  }

  #syncSoon(): void {
    this.#syncDueAt = 0;
    this.#alarm.ring();
  }

  async #sync(): Promise<void> {
    const { store } = this.fleet;
    const { clock, disk } = store.host;
    // A claim that is granted while this question is out may be missing from its answer.
    const known = [...this.#spools.keys()];
    this.#syncDueAt = clock.monotonic() + SYNC_MS;
    this.#isSyncing = true;
    const running = [...store.ledger.read().jobs.keys()];
    const { claims, term, fleet } = await this.#ask(this.#syncQuestion(false));
    this.#isSyncing = false;
    this.#alarm.ring();
    this.#isAnswered = claims !== undefined;
    const foreign = `The coordinator is of another fleet than this worker's. To join it, use another --name, or remove ${store.stateDir}.`;
    const silent = "The coordinator does not answer. Is `herdbook start` running there, with the same cluster.name?";
    if (!this.#link?.fault && !this.#exit) this.#tell(claims ? "Joined the fleet." : fleet ? foreign : silent);
    const isBreak = term !== this.#term;
    this.#term = term;
    if (!claims) return;
    if (fleet && !this.#fleetId) disk.replaceFile(this.#fleetFile, fleet);
    this.#fleetId = fleet;
    this.#answeredAt = clock.monotonic();
    const open = claims.map(({ claimId }) => claimId);
    for (const claimId of known) if (!open.includes(claimId)) this.#spools.delete(claimId);
    for (const claim of claims) this.#spoolOf(claim).confirm(claim.sizes, isBreak);
    this.#intents.dropOlderThan(clock.now() - INTENT_MS, open);
    // The coordinator has given up on a job that it does not list, as when this worker was forgotten.
    const disowned = running.filter((jobId) => !claims.some((claim) => claim.jobId === jobId));
    const stops = [...claims, ...disowned.map((jobId) => ({ jobId, graceMs: DEFAULT_GRACE_MS }))];
    await store.commitIfAny((state) =>
      stops.flatMap(({ jobId, graceMs }) =>
        graceMs === undefined ? [] : requestStop(state, { jobId, reason: "cancelled", graceMs }),
      ),
    );
  }

  #syncQuestion(isLeaving: boolean): Question {
    const { name: worker, labels, slots } = this.options;
    const profile = {
      worker,
      labels,
      slots,
      home: this.#home,
      host: hostname(),
      version: manifest.version,
      isDraining: this.#isDraining,
    };
    return { type: "sync", protocol: PROTOCOL, session: this.#session, profile, isLeaving, fleet: this.#fleetId };
  }

  async #consider(offer: Offer | undefined): Promise<void> {
    if (!offer) return;
    const { jobId } = offer;
    const { name: worker, slots, labels } = this.options;
    const busy = new Set([
      ...this.#starting,
      ...watchedJobs(this.fleet.store.ledger.read()).map(({ start }) => start.jobId),
    ]);
    if (busy.has(jobId)) return;
    if (this.#isDraining || this.#exit || busy.size >= slots) return this.#send({ type: "declined", jobId, worker });
    this.#starting.add(jobId);
    try {
      await this.#start(offer, await planOffer(this.fleet, offer, labels));
    } catch (error) {
      const reason =
        error instanceof Declined ? error.message : `could not start it: ${toError(error).message.replace(/\.$/, "")}`;
      this.#send({ type: "declined", jobId, worker, detail: `${worker} ${reason}` });
      this.#complain(`It declines a job of ${offer.agent}, as it ${reason}.`);
    } finally {
      this.#starting.delete(jobId);
      this.#alarm.ring();
    }
  }

  /** Only the answer to this very question starts the job. A claim that was granted unheard is given back. */
  async #start({ jobId, digest }: Offer, plan: JobPlan): Promise<void> {
    const claim = { jobId, worker: this.options.name, claimId: randomUUID() };
    this.#intents.note(claim.claimId);
    const { isGranted } = await this.#ask({
      type: "claim",
      protocol: PROTOCOL,
      session: this.#session,
      ...claim,
      digest,
      directory: plan.facts.cwd,
    });
    if (isGranted) {
      this.#spoolOf({ ...claim, sizes: [0, 0, 0] });
      if (!recordedJob(this.fleet.store, jobId)) await launch(this.fleet, plan);
    }
    if (isGranted !== undefined) this.#intents.drop(claim.claimId);
  }

  #spoolOf(claim: OpenClaim): Spool {
    return entryIn(
      this.#spools,
      claim.claimId,
      () => new Spool(this.fleet.store, claim, (bytes) => this.#link?.send(claim.worker, bytes)),
    );
  }

  #send(report: Report): void {
    this.#link?.send(report.worker, encode(report));
  }

  async #ask(question: Question): Promise<Answer> {
    const bytes = await this.#link?.ask(encode(question));
    const answer = (bytes && decode(answerSchema, bytes).message) ?? {};
    if (answer.refusal) this.quit(new ClusterError(`The coordinator refused this worker: ${answer.refusal}.`));
    return answer;
  }
}
