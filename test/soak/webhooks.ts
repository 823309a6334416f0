import { createHmac } from "node:crypto";
import { WEBHOOK_SECRET } from "./config.js";

const BODY = "{}";

/** Gives the status that the supervisor answered with, or nothing if there was no answer. */
export async function postWebhook(world, deliveryId) {
  const url = addressIn(world);
  if (!url) return undefined;
  const signature = `sha256=${createHmac("sha256", WEBHOOK_SECRET).update(BODY).digest("hex")}`;
  const headers = { "x-hub-signature-256": signature, "x-github-delivery": deliveryId, connection: "close" };
  return fetch(`${url}/listener/push`, { method: "POST", headers, body: BODY })
    .then((response) => response.json())
    .then(({ status }) => status)
    .catch(() => undefined);
}

/** Only of a supervisor that is still running, since a dead one's port may have gone to another program. */
function addressIn(world) {
  const { commit } =
    world.read("fleet").entries.findLast((entry) => entry.commit.events[0].type === "webhooks.opened") ?? {};
  return world.children.has(commit?.by.pid) ? commit.events[0].url : undefined;
}
