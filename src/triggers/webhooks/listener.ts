import type { Listener } from "../../adapters/web-server.js";
import type { Receiver } from "../../adapters/webhook-receiver.js";
import { reportListening, webhookStatusOf } from "../../commands/webhooks.js";
import { webhookSecretVariable } from "../../config/tokens.js";
import { FleetManagerError, toError } from "../../errors/base.js";
import type { Fleet } from "../../jobs/fleet.js";
import type { Supervisor } from "../../projections/fleet-state.js";
import { acceptDelivery } from "./deliveries.js";

const DEFAULT_PORT = 8081;

/** A supervisor's port for webhooks. It follows the config, and records its status for other processes to see. */
export class WebhookListener {
  isClosed = false;
  #open: (Listener & { settings: string }) | undefined;

  constructor(private readonly fleet: Fleet) {}

  async listen(): Promise<void> {
    try {
      await this.#followConfig();
    } catch (cause) {
      const fault = `No webhook is received: ${toError(cause).message.replace(/\.$/, "")}`;
      await this.#record({ fault });
      throw new FleetManagerError(`${fault}.`, { code: "CANNOT_LISTEN", cause });
    }
    await this.#record({ url: this.#open && `${this.#open.origin}/webhooks` });
  }

  close(): void {
    this.isClosed = true;
    this.#open?.close();
  }

  async #followConfig(): Promise<void> {
    const { fleet: config } = this.fleet.loaded.config;
    const { host = "localhost", port = DEFAULT_PORT } = config.webhooks ?? {};
    const variable = webhookSecretVariable(config);
    const secret = variable && this.fleet.env[variable];
    const settings = JSON.stringify([host, port, secret]);
    if (this.#open?.settings === settings) return;
    this.#open?.close();
    this.#open = undefined;
    if (!variable) return;
    if (!secret?.trim()) throw new Error(`${variable} is not set`);
    const { serveWebhooks } = await import("../../adapters/webhook-receiver.js");
    this.#open = { ...(await serveWebhooks(this.#receiver(secret), host, port)), settings };
    if (this.isClosed) this.close();
  }

  #receiver(secret: string): Receiver {
    const { fleet } = this;
    return {
      secret,
      judgePing(agent, schedule) {
        const status = webhookStatusOf(fleet.store.ledger.read(), agent, schedule);
        return status === "accepted" ? "ping" : status;
      },
      accept: (delivery) => fleet.underWay(acceptDelivery(fleet, delivery)),
      onError: fleet.watcher.onError,
    };
  }

  #record(status: NonNullable<Supervisor["webhooks"]>): Promise<void> {
    const { store } = this.fleet;
    return store.commitIfAny((state) => reportListening(state, store.host.processes.self, status));
  }
}
