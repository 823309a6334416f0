import { randomUUID } from "node:crypto";
import manifest from "../../package.json" with { type: "json" };
import { Link } from "../adapters/nats/link.js";
import { connectionOptions } from "../adapters/nats/options.js";
import {
  assignJob,
  explainWaiting,
  joinWorker,
  markAbsent,
  markSilent,
  noteLink,
  obstacleToJoining,
} from "../commands/cluster.js";
import { isSupervising } from "../commands/supervisor.js";
import { Alarm } from "../common/alarm.js";
import { withoutRepeats } from "../common/without-repeats.js";
import type { ClusterSettings } from "../config/cluster.js";
import { parseDuration } from "../config/duration.js";
import { ownTokenVariables } from "../config/secrets.js";
import type { FleetEvent } from "../events/fleet.js";
import type { Fleet } from "../jobs/fleet.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { Job } from "../projections/job.js";
import { collect, openClaimsOf } from "./collection.js";
import { Placement } from "./placement.js";
import {
  type Answer,
  decode,
  digestOf,
  encode,
  identityOf,
  offerSchema,
  type Question,
  questionSchema,
  reportSchema,
  SYNC_MS,
} from "./protocol.js";
import { clusterNameOf } from "./settings.js";

const DEFAULT_SILENCE_MS = 15_000;
const CHECK_MS = 500;
/** A wait or a fault that is over sooner than this is not worth an event. */
const SHORTEST_RECORDED_WAIT_MS = 1000;

/** The supervisor's side of a cluster: it offers jobs, commits claims, and records what workers report. */
export class Coordinator {
  readonly #link: Link;
  readonly #alarm: Alarm;
  readonly #placement = new Placement();
  /** For each worker's name, the process that last checked in under it, and the one before. */
  readonly #heard = new Map<string, { at: number; session: string; replaced?: string }>();
  readonly #stopsPassedOn = new WeakSet<object>();
  readonly #done: Promise<void>;
  readonly #identity: string;
  /** New for each connection. */
  #term = "";
  #linkChangedAt: number;
  /** A worker's silence counts only from here. */
  #listeningSince: number;
  #isClosed = false;
  readonly #onError = withoutRepeats((error: Error) => this.fleet.watcher.onError(error));

  constructor(
    private readonly fleet: Fleet,
    private readonly settings: ClusterSettings,
  ) {
    const { clock } = fleet.store.host;
    this.#alarm = new Alarm(clock);
    this.#identity = identityOf(fleet.store);
    this.#linkChangedAt = clock.monotonic();
    this.#listeningSince = clock.monotonic();
    this.#link = new Link({
      cluster: clusterNameOf(settings),
      options: () => connectionOptions(settings, fleet.loaded.config.configDir, fleet.env),
      receive: (message) => this.#receive(message).catch(this.#onError),
      answer: (question) => this.#answer(question).then(encode, this.#onError),
      onChange: (fault) => {
        this.#term = randomUUID();
        this.#linkChangedAt = clock.monotonic();
        if (!fault) this.#listeningSince = clock.monotonic();
        this.#alarm.ring();
      },
    });
    this.#done = this.#loop();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#alarm.ring();
    await Promise.all([this.#link.close(), this.#done]);
  }

  async #loop(): Promise<void> {
    const { ledger, host } = this.fleet.store;
    const unfollow = ledger.follow(this.#alarm.ring);
    for (let last = host.clock.now(); !this.#isClosed; await this.#alarm.sleep(CHECK_MS)) {
      // It was this process that slept, and not its workers.
      if (host.clock.now() - last > CHECK_MS + SYNC_MS) this.#listeningSince = host.clock.monotonic();
      last = host.clock.now();
      await this.#check().catch(this.#onError);
    }
    unfollow();
  }

  async #check(): Promise<void> {
    const { ledger, host } = this.fleet.store;
    const [state, now, { fault }] = [ledger.read(), host.clock.monotonic(), this.#link];
    const heardAt = (worker: string) => this.#heard.get(worker)?.at ?? Number.NEGATIVE_INFINITY;
    const { offers, waits } = this.#placement.plan(
      state,
      (worker) => !fault && isSupervising(state, host.processes.self) && now - heardAt(worker) < 3 * SYNC_MS,
      now,
    );
    for (const [job, worker] of offers) this.#offer(job, worker);
    for (const { stop, assignment } of state.jobs.values()) {
      if (!stop || !assignment || this.#stopsPassedOn.has(stop)) continue;
      this.#stopsPassedOn.add(stop);
      this.#link.nudge(assignment.worker);
    }
    const silenceMs = parseDuration(this.settings.unreachable_after ?? "") ?? DEFAULT_SILENCE_MS;
    const isSilent = (worker: string) => now - Math.max(heardAt(worker), this.#listeningSince) > silenceMs;
    const decide = (current: FleetState, time: number): FleetEvent[] => [
      ...markSilent(current, isSilent),
      ...waits.flatMap(([{ start, startedAt }, detail]) =>
        time - Date.parse(startedAt) < SHORTEST_RECORDED_WAIT_MS
          ? []
          : explainWaiting(current, start.jobId, fault ? "NATS cannot be used" : detail),
      ),
      ...(now - this.#linkChangedAt < SHORTEST_RECORDED_WAIT_MS ? [] : noteLink(current, fault)),
    ];
    await this.fleet.store.commitIfAny(decide);
  }

  /** The digest is of the current config, so that correcting either copy lets a waiting job start. */
  #offer({ start }: Job, worker: string): void {
    const agent = this.fleet.loaded.agents.get(start.agent);
    const { data: offer } = offerSchema.safeParse({ ...start, digest: agent && digestOf(agent) });
    if (offer) this.#link.send(worker, encode(offer));
  }

  async #answer(bytes: Buffer): Promise<Answer> {
    const { message: question } = decode(questionSchema, bytes);
    if (!question)
      return {
        refusal: `it and the coordinator, herdbook ${manifest.version}, do not understand each other. Give them the same version`,
      };
    if (question.type === "sync") return this.#sync(question);
    if (this.#heard.get(question.worker)?.session !== question.session) return { isGranted: false };
    const { ledger } = this.fleet.store;
    const isGranted = (await ledger.commit((state) => assignJob(state, question))) !== undefined;
    const job = ledger.read().jobs.get(question.jobId);
    if (job && isGranted) this.#placement.accept(job, question.worker);
    return { isGranted, tokenVariables: ownTokenVariables(this.fleet.loaded.config, this.fleet.env) };
  }

  async #sync({
    profile,
    session,
    isLeaving,
    fleet = this.#identity,
  }: Extract<Question, { type: "sync" }>): Promise<Answer> {
    const { store } = this.fleet;
    const { worker } = profile;
    if (fleet !== this.#identity) return { fleet: this.#identity };
    const before = this.#heard.get(worker);
    const refusal =
      before?.replaced === session
        ? `another process has taken the name ${worker}, with a copy of this state directory`
        : obstacleToJoining(store.ledger.read(), profile);
    if (refusal) return { refusal };
    const isNew = before?.session !== session;
    this.#heard.set(worker, {
      at: store.host.clock.monotonic(),
      session,
      replaced: isNew ? before?.session : before.replaced,
    });
    await store.commitIfAny((state) => (isLeaving ? markAbsent(state, worker, "stopped") : joinWorker(state, profile)));
    if (isNew) this.#alarm.ring();
    const tokenVariables = ownTokenVariables(this.fleet.loaded.config, this.fleet.env);
    return { fleet: this.#identity, term: this.#term, claims: openClaimsOf(store, worker), tokenVariables };
  }

  async #receive(bytes: Buffer): Promise<void> {
    const { message: report, body } = decode(reportSchema, bytes);
    if (report) await collect(this.fleet.store, this.#placement, report, body);
    if (report?.type === "declined") this.#alarm.ring();
  }
}
