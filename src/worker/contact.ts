import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Link } from "../adapters/nats/link.js";
import { connectionOptions } from "../adapters/nats/options.js";
import {
  type Answer,
  answerSchema,
  decode,
  encode,
  type Offer,
  type OpenClaim,
  offerSchema,
  PROTOCOL,
  type Question,
} from "../cluster/protocol.js";
import { clusterNameOf } from "../cluster/settings.js";
import { withoutRepeats } from "../common/without-repeats.js";
import type { ClusterSettings } from "../config/cluster.js";
import { ClusterError } from "../errors/cluster.js";
import type { WorkerProfile } from "../events/cluster.js";
import type { Fleet } from "../jobs/fleet.js";
import type { Disk } from "../store/disk.js";

export interface Listener {
  onOffer(offer: Offer): void;
  /** The link has come up, or the coordinator has news. */
  onNudge(): void;
  /** The worker must not go on. */
  onRefusal(error: Error): void;
  tell(message: string): void;
}

export interface CheckIn {
  claims: OpenClaim[];
  /** Whether what was sent before this may have been lost. */
  isBreak: boolean;
}

type Claim = Omit<Extract<Question, { type: "claim" }>, "type" | "protocol" | "session">;

const NO_ANSWER = "The coordinator does not answer. Is `herdbook start` running there, with the same cluster.name?";

/** A worker's connection to its coordinator. It serves the first fleet that answers it, and no other. */
export class Contact {
  /** As the coordinator last named them. */
  tokenVariables: string[] = [];
  readonly #caller = { protocol: PROTOCOL, session: randomUUID() } as const;
  readonly #link: Link;
  readonly #fleetFile: string;
  readonly #tell = withoutRepeats((message: string) => this.listener.tell(message));
  #fleetId: string | undefined;
  #term: string | undefined;
  #isClosed = false;

  constructor(
    private readonly fleet: Fleet,
    settings: ClusterSettings,
    private readonly worker: string,
    private readonly listener: Listener,
  ) {
    const { store, loaded } = fleet;
    this.#fleetFile = join(store.stateDir, "fleet-id");
    this.#fleetId = store.host.disk.readFile(this.#fleetFile)?.toString() || undefined;
    this.#link = new Link({
      cluster: clusterNameOf(settings),
      worker,
      options: () => connectionOptions(settings, loaded.config.configDir, fleet.env),
      async receive(bytes) {
        const { message: offer } = decode(offerSchema, bytes);
        if (offer) listener.onOffer(offer);
      },
      answer: async () => void listener.onNudge(),
      onChange: (fault) => {
        this.#term = undefined;
        if (fault) this.#tell(`${fault}. Running jobs go on, and their output is kept.`);
        else listener.onNudge();
      },
    });
  }

  /** Nothing if its own coordinator did not answer. */
  async checkIn(profile: WorkerProfile): Promise<CheckIn | undefined> {
    const { stateDir, host } = this.fleet.store;
    const { claims, term, fleet, refusal } = await this.#sync(profile, false);
    const foreign = `The coordinator is of another fleet than this worker's. To join it, use another --name, or remove ${stateDir}.`;
    if (!this.#link.fault && !this.#isClosed && !refusal)
      this.#tell(claims ? "Joined the fleet." : fleet ? foreign : NO_ANSWER);
    const isBreak = term !== this.#term;
    this.#term = term;
    if (!claims) return undefined;
    if (fleet && !this.#fleetId) writeWhole(host.disk, this.#fleetFile, fleet);
    this.#fleetId = fleet;
    return { claims, isBreak };
  }

  /** Whether it was granted. With no answer, it may have been. */
  async claim(claim: Claim): Promise<boolean | undefined> {
    return (await this.#ask({ type: "claim", ...this.#caller, ...claim })).isGranted;
  }

  send(report: Buffer): void {
    this.#link.send(this.worker, report);
  }

  async leave(profile: WorkerProfile): Promise<void> {
    await this.#sync(profile, true);
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#link.close();
  }

  #sync(profile: WorkerProfile, isLeaving: boolean): Promise<Answer> {
    return this.#ask({ type: "sync", ...this.#caller, profile, isLeaving, fleet: this.#fleetId });
  }

  async #ask(question: Question): Promise<Answer> {
    const bytes = await this.#link.ask(encode(question));
    const answer = (bytes && decode(answerSchema, bytes).message) ?? {};
    this.tokenVariables = answer.tokenVariables ?? this.tokenVariables;
    if (answer.refusal)
      this.listener.onRefusal(new ClusterError(`The coordinator refused this worker: ${answer.refusal}.`));
    return answer;
  }
}

/** A part of the fleet's id, left by a power cut, would make the worker refuse its own coordinator for good. */
function writeWhole(disk: Disk, path: string, text: string): void {
  const draft = `${path}.new`;
  disk.writeFile(draft, text);
  const file = disk.open(draft, "append");
  try {
    file?.sync();
  } finally {
    file?.close();
  }
  disk.rename(draft, path);
}
