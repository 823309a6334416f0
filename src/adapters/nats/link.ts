import { randomInt } from "node:crypto";
import { AckPolicy, type JetStreamManager, jetstreamManager, RetentionPolicy, StorageType } from "@nats-io/jetstream";
import { connect, type NatsConnection, type NodeConnectionOptions, nanos } from "@nats-io/transport-node";
import { Alarm } from "../../common/alarm.js";
import { systemClock } from "../../common/clock.js";
import { toError } from "../../errors/base.js";
import { Joiner, split } from "./parts.js";

export interface LinkEnd {
  /** Keeps this fleet's subjects and streams apart from those of others on the same server. */
  cluster: string;
  /** Absent at the coordinator. */
  worker?: string;
  /** Called for each connection. It may throw. */
  options(): NodeConnectionOptions[];
  /** Messages are given one at a time, in order. */
  receive(message: Buffer): Promise<void>;
  /** At the coordinator it returns the answer. At a worker it only signals that there is news. */
  answer(question: Buffer): Promise<Buffer | undefined>;
  /** The link has come up, or has a new fault. */
  onChange(fault: string | undefined): void;
}

/** Another coordinator is serving. This closes the link, or it would take over when the other restarts. */
class RivalCoordinator extends Error {}

const RECONNECT_MS = 500;
const REQUEST_TIMEOUT_MS = 3000;
/** Room in each message for its headers. */
const OVERHEAD_BYTES = 256;
const LARGEST_PART_BYTES = 512 * 1024;
// All that is in them is also in a ledger or a spool, and is sent again if it is lost.
const STREAM = {
  retention: RetentionPolicy.Workqueue,
  storage: StorageType.Memory,
  max_bytes: 128 * 1024 * 1024,
  max_age: nanos(10 * 60_000),
};

/**
 * A connection to NATS that keeps itself up. One JetStream work queue takes messages to each worker, and one brings
 * theirs back. It promises no delivery.
 */
export class Link {
  #session: { connection: NatsConnection; manager: JetStreamManager } | undefined;
  #connection: NatsConnection | undefined;
  #fault: string | undefined = "There is no connection to NATS yet";
  #isClosed = false;
  readonly #alarm = new Alarm(systemClock);

  constructor(private readonly end: LinkEnd) {
    void this.#keepUp();
  }

  /** Absent while it is up. */
  get fault(): string | undefined {
    return this.#fault;
  }

  /** To this worker from the coordinator, and the other way from that worker. */
  send(worker: string, message: Buffer): void {
    if (!this.#session) return;
    const { connection, manager } = this.#session;
    const size = Math.min(LARGEST_PART_BYTES, (connection.info?.max_payload ?? LARGEST_PART_BYTES) - OVERHEAD_BYTES);
    const subject = this.#subject(this.end.worker ? "reports" : "work", worker);
    for (const part of split(message, randomInt(2 ** 32), size))
      manager
        .jetstream()
        .publish(subject, part)
        .catch(() => {});
  }

  /** Nothing if the coordinator did not answer. It may have acted all the same. */
  async ask(question: Buffer): Promise<Buffer | undefined> {
    return this.#session && askOn(this.#session.connection, this.#subject("ask"), question);
  }

  nudge(worker: string): void {
    if (!this.#session?.connection.isClosed()) this.#session?.connection.publish(this.#subject("nudge", worker));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#alarm.ring();
    await this.#connection?.close();
  }

  async #keepUp(): Promise<void> {
    while (!this.#isClosed) {
      // One message covers all the addresses, so that a lasting fault is not reported again.
      const fault = await this.#tryEach().catch((error) => {
        this.#isClosed ||= error instanceof RivalCoordinator;
        this.#change(toError(error).message);
      });
      if (this.#isClosed) return;
      if (fault) this.#change(fault);
      await this.#alarm.sleep(RECONNECT_MS);
    }
  }

  /** Serves through the first address that works. Returns the reason when the connection ends or none can be made. */
  async #tryEach(): Promise<string> {
    const faults: string[] = [];
    for (const options of this.end.options()) {
      try {
        this.#connection = await connect(options);
        if (!this.#isClosed) await this.#serve(this.#connection);
      } catch (error) {
        if (error instanceof RivalCoordinator) throw error;
        faults.push(`NATS at ${options.servers} cannot be used: ${toError(error).message}`);
      } finally {
        await this.#connection?.close();
      }
      const wasUp = this.#session !== undefined;
      this.#session = undefined;
      if (wasUp || this.#isClosed) return `The connection to NATS at ${options.servers} was lost`;
    }
    return faults.join("; ");
  }

  /** Until the connection or its stream is gone. */
  async #serve(connection: NatsConnection): Promise<void> {
    const { cluster, worker, receive, answer } = this.end;
    if (!worker && (await askOn(connection, this.#subject("ask"), Buffer.alloc(0))))
      throw new RivalCoordinator(
        `Another fleet is the coordinator of "${cluster}" on that NATS server. Give this one its own cluster.name`,
      );
    const manager = await jetstreamManager(connection, { timeout: REQUEST_TIMEOUT_MS });
    const streamOf = (lane: string) => `herdbook-${cluster}-${lane}`;
    for (const lane of ["work", "reports"])
      await manager.streams.add({ name: streamOf(lane), subjects: [this.#subject(lane, "*")], ...STREAM });
    const lane = worker ? "work" : "reports";
    const consumer = await manager.consumers.add(streamOf(lane), {
      durable_name: worker ?? "coordinator",
      filter_subject: this.#subject(lane, worker ?? "*"),
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(REQUEST_TIMEOUT_MS),
      inactive_threshold: STREAM.max_age,
    });
    const messages = await manager
      .jetstream()
      .consumers.getConsumerFromInfo(consumer)
      .consume({ abort_on_missing_resource: true, max_messages: 64, expires: 5000 });
    void connection.closed().then(() => messages.stop());
    connection.subscribe(worker ? this.#subject("nudge", worker) : this.#subject("ask"), {
      callback(error, question) {
        if (!error)
          answer(bytesOf(question.data))
            .then((reply) => reply && question.respond(reply))
            .catch(() => {});
      },
    });
    this.#session = { connection, manager };
    this.#change(undefined);
    const joiner = new Joiner();
    for await (const part of messages) {
      part.ack();
      const message = joiner.add(part.subject, bytesOf(part.data));
      if (message) await receive(message);
    }
  }

  #change(fault: string | undefined): void {
    if (fault === this.#fault) return;
    this.#fault = fault;
    this.end.onChange(fault);
  }

  #subject(...words: string[]): string {
    return ["herdbook", this.end.cluster, ...words].join(".");
  }
}

function askOn(connection: NatsConnection, subject: string, question: Buffer): Promise<Buffer | undefined> {
  return connection.request(subject, question, { timeout: REQUEST_TIMEOUT_MS }).then(
    ({ data }) => bytesOf(data),
    () => undefined,
  );
}

function bytesOf({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}
