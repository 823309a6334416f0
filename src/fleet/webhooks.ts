import type { Listener } from "../adapters/web-server.js";
import type { Delivered } from "../adapters/webhook-receiver.js";
import type { Receipt } from "../commands/webhooks.js";
import { dropDelivery, judgeDelivery, standingOfWebhook } from "../commands/webhooks.js";
import { webhookSecretVariable } from "../config/tokens.js";
import type { LoadedAgent } from "../config/types.js";
import { FleetManagerError, InvalidArgumentError } from "../errors/base.js";
import type { FleetEventOf } from "../events/fleet.js";
import { settlingJobOf } from "../projections/fleet.js";
import type { Waiting } from "../projections/inbox.js";
import { isSameDelivery } from "../projections/inbox.js";
import { fleetKey } from "../projections/keys.js";
import type { Found } from "../store/ledger.js";
import type { Fleet } from "./fleet.js";
import { isWantOfRoom, launch } from "./jobs/launch.js";
import type { JobPlan } from "./jobs/plan.js";
import { planJob } from "./jobs/plan.js";
import { promptFault } from "./jobs/prepare.js";
import type { WorkItem } from "./jobs/work-items.js";
import type { FleetStore } from "./store.js";

/** A supervisor's webhook schedules. A request is answered once it is on record, and its job starts when there is room. */
export class Webhooks {
  #open: { settings: string; listener: Listener } | undefined;
  #isClosed = false;

  constructor(private readonly fleet: Fleet) {}

  /** Listens as the config now says. */
  async listen(): Promise<void> {
    const { loaded, env, watcher } = this.fleet;
    const { enabled, host = "localhost", port = 8081 } = loaded.config.fleet.webhooks ?? {};
    const variable = webhookSecretVariable(loaded.config.fleet);
    const secret = env[variable ?? ""];
    const settings = JSON.stringify([enabled, host, port, secret]);
    if (this.#open?.settings === settings) return;
    this.#open?.listener.close();
    this.#open = undefined;
    if (!enabled) return;
    if (!secret)
      throw new FleetManagerError(`No webhook is received, since ${variable} is not set.`, { code: "CANNOT_LISTEN" });
    const { serveWebhooks } = await import("../adapters/webhook-receiver.js");
    const receiver = {
      secret,
      accept: (delivery: Delivered) => this.fleet.underWay(this.#accept(delivery)),
      onError: watcher.onError,
    };
    this.#open = { settings, listener: await serveWebhooks(receiver, host, port) };
    if (this.#isClosed) this.close();
  }

  close(): void {
    this.#isClosed = true;
    this.#open?.listener.close();
  }

  /** In the order that they came, for each schedule. */
  async startWaiting(): Promise<void> {
    const held = new Set<string>();
    for (const waiting of this.fleet.store.ledger.read().inbox ?? []) {
      const name = `${waiting.agent}/${waiting.schedule}`;
      if (!this.#isClosed && !held.has(name) && !(await this.#start(waiting))) held.add(name);
    }
  }

  async #accept(delivery: Delivered): Promise<Receipt | "too_large"> {
    const { store, loaded } = this.fleet;
    const event = { type: "webhook.received", ...delivery } as const;
    const agent = loaded.agents.get(event.agent);
    if (!agent || !Object.hasOwn(agent.config.schedules, event.schedule)) return "unknown";
    if (promptFault(this.#plan(agent, event))) return "too_large";
    let receipt: Receipt = "unknown";
    await store.ledger.commit((state) => {
      receipt = judgeDelivery(state, event, receivedAs(store, event) !== undefined);
      return receipt === "accepted" ? [event] : [];
    });
    return receipt;
  }

  /** False if it must go on waiting. */
  async #start(waiting: Waiting): Promise<boolean> {
    const { store, loaded } = this.fleet;
    const state = store.ledger.read();
    const standing = standingOfWebhook(state, waiting.agent, waiting.schedule);
    const [agent, received] = [
      loaded.agents.get(waiting.agent),
      standing === "accepted" && receivedAs(store, waiting)?.event,
    ];
    if (standing === "unknown") {
      await store.ledger.commit((current) => dropDelivery(current, waiting, "its schedule is no longer in the config"));
      return true;
    }
    if (!agent || !received || !Object.hasOwn(agent.config.schedules, waiting.schedule)) return false;
    if (settlingJobOf(state, waiting.agent, waiting.schedule)) return false;
    try {
      await launch(this.fleet, this.#plan(agent, received));
      return true;
    } catch (error) {
      if (isWantOfRoom(error)) return false;
      if (!(error instanceof InvalidArgumentError)) throw error;
      await store.ledger.commit((current) => dropDelivery(current, waiting, "its prompt would be over the limit"));
      return true;
    }
  }

  #plan(agent: LoadedAgent, { schedule, deliveryId, event, body }: Delivered): JobPlan {
    // With no id, it is not an item that can be claimed or released.
    const workItems = [{ source: "webhook", deliveryId, event, body }] as unknown as WorkItem[];
    const plan = planJob(this.fleet.store, { agent, trigger: "webhook", schedule, workItems }, this.fleet.env);
    return { ...plan, facts: { ...plan.facts, deliveryId } };
  }
}

export function receivedAs({ ledger }: FleetStore, delivery: Omit<Waiting, "at">) {
  const all = ledger.find(fleetKey.webhook(delivery.deliveryId)) as Iterable<Found<FleetEventOf<"webhook.received">>>;
  return [...all].find(({ event }) => isSameDelivery(event, delivery));
}
