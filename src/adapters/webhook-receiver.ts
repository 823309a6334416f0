import { createHmac } from "node:crypto";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Receipt } from "../commands/webhooks.js";
import { toError } from "../errors/base.js";
import type { FleetEventOf } from "../events/fleet.js";
import type { Listener } from "./web-server.js";
import { isSameSecret, listen } from "./web-server.js";

export const LARGEST_BODY_BYTES = 256 * 1024;

export type Delivered = Omit<FleetEventOf<"webhook.received">, "type">;

const ANSWERS = {
  accepted: [202, "A job will start for it."],
  duplicate: [200, "This delivery id has been accepted before, and starts no second job."],
  unknown: [404, "There is no such webhook schedule."],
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
  accept(delivery: Delivered): Promise<Receipt | "too_large">;
  onError(error: Error): void;
}

/** Takes requests in GitHub's format. One with no right signature learns nothing of the fleet. */
export function serveWebhooks({ secret, accept, onError }: Receiver, host: string, port: number): Promise<Listener> {
  const answer = (status: keyof typeof ANSWERS) =>
    Response.json({ status, message: ANSWERS[status][1] }, { status: ANSWERS[status][0] });
  const limit = bodyLimit({ maxSize: LARGEST_BODY_BYTES, onError: () => answer("too_large") });
  const app = new Hono().post("/webhooks/:agent/:schedule", limit, async ({ req }) => {
    const bytes = Buffer.from(await req.arrayBuffer());
    const expected = `sha256=${createHmac("sha256", secret).update(bytes).digest("hex")}`;
    if (!isSameSecret(req.header("x-hub-signature-256") ?? "", expected)) return answer("bad_signature");
    const [deliveryId = "", event] = [req.header("x-github-delivery"), req.header("x-github-event")?.slice(0, 100)];
    if (!/^[!-~]{1,200}$/.test(deliveryId)) return answer("no_delivery_id");
    if (event === "ping") return answer("ping");
    const text = bytes.toString();
    // GitHub's default content type wraps the JSON in a form.
    const body = (text.startsWith("payload=") && new URLSearchParams(text).get("payload")) || text;
    const receipt = await accept({ ...req.param(), deliveryId, event, body }).catch((error) => onError(toError(error)));
    return answer(receipt ?? "not_recorded");
  });
  // What is left is a sender that went away in mid-request.
  return listen(
    app.onError(() => answer("not_recorded")),
    host,
    port,
  );
}
