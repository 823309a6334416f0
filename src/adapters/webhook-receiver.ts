import { createHmac } from "node:crypto";
import { Hono } from "hono";
import type { Receipt } from "../commands/webhooks.js";
import { toError } from "../errors/base.js";
import type { FleetEventOf } from "../events/fleet.js";
import type { Listener } from "./web-server.js";
import { bodyWithin, isSameSecret, listen } from "./web-server.js";

const LARGEST_BODY_BYTES = 256 * 1024;

export type Delivered = Omit<FleetEventOf<"webhook.received">, "type">;

const ANSWERS = {
  accepted: [202, "A job will start for it."],
  duplicate: [200, "This delivery id has been accepted before, and starts no second job."],
  unknown: [404, "There is no such webhook schedule."],
  no_route: [404, "Send a POST to /webhooks/AGENT/SCHEDULE."],
  disabled: [409, "That schedule is disabled."],
  full: [429, "Too many deliveries are waiting for that schedule."],
  too_large: [413, `The body is over the limit of ${LARGEST_BODY_BYTES} bytes, or makes too large a prompt.`],
  bad_signature: [401, "X-Hub-Signature-256 is missing, or is not that of this body."],
  no_delivery_id: [400, "X-GitHub-Delivery must be 1 to 200 visible ASCII characters."],
  ping: [200, "A ping starts no job."],
  not_recorded: [503, "The delivery could not be recorded. Send it again."],
} as const;

export interface Receiver {
  secret: string;
  judgePing(agent: string, schedule: string): "ping" | "unknown" | "disabled";
  accept(delivery: Delivered): Promise<Receipt | "too_large">;
  onError(error: Error): void;
}

/** Takes requests in GitHub's format. A request without a valid signature learns nothing about the fleet. */
export function serveWebhooks(
  { secret, judgePing, accept, onError }: Receiver,
  host: string,
  port: number,
): Promise<Listener> {
  const answer = (status: keyof typeof ANSWERS) =>
    Response.json({ status, message: ANSWERS[status][1] }, { status: ANSWERS[status][0] });
  const app = new Hono({ strict: false }).post("/webhooks/:agent/:schedule", async ({ req }) => {
    const bytes = await bodyWithin(req.raw, LARGEST_BODY_BYTES);
    if (!bytes) return answer("too_large");
    const expected = `sha256=${createHmac("sha256", secret).update(bytes).digest("hex")}`;
    if (!isSameSecret(req.header("x-hub-signature-256") ?? "", expected)) return answer("bad_signature");
    const [deliveryId = "", event] = [req.header("x-github-delivery"), req.header("x-github-event")?.slice(0, 100)];
    if (!/^[!-~]{1,200}$/.test(deliveryId)) return answer("no_delivery_id");
    if (event === "ping") return answer(judgePing(req.param("agent"), req.param("schedule")));
    const text = bytes.toString();
    // GitHub's default content type wraps the JSON in a form.
    const body = (text.startsWith("payload=") && new URLSearchParams(text).get("payload")) || text;
    const receipt = await accept({ ...req.param(), deliveryId, event, body }).catch((error) => onError(toError(error)));
    return answer(receipt ?? "not_recorded");
  });
  app.notFound(() => answer("no_route"));
  // Any other error means that the sender disconnected in mid-request.
  app.onError(() => answer("not_recorded"));
  return listen(app, host, port);
}
