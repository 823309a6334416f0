import manifest from "../../../package.json" with { type: "json" };
import type { HookSettings } from "../../config/hook-schema.js";
import type { GitHubSource } from "../../config/work-source.js";
import { ServiceError } from "../../errors/work.js";
import { checksum } from "../../store/commit-line.js";
import type { LabelState } from "../github/issues.js";
import { fetchWith, retryAfterMs, unreachable, withRetries } from "../http.js";
import { parseObject } from "../json-lines.js";
import { discordMessage, slackMessage } from "./chat-message.js";
import type { HookPayload } from "./payload.js";

interface HookMessage {
  hook: Exclude<HookSettings, { type: "shell" }>;
  payload: HookPayload;
  /** The same for every attempt at one hook of one job. */
  deliveryId: string;
}

export type NotificationContent = HookMessage | { source: GitHubSource; issues: number[]; labelState: LabelState };

/** A hook's message, or a change of issues' labels. A process of its own gets this on stdin, and sends it. */
export type Notification = NotificationContent & { token: string; timeoutMs: number };

const MOST_ATTEMPTS = 5;

/** Throws a `ServiceError` if it could not be done. */
export function send(notification: Notification): Promise<void> {
  const isFinalLabels = "source" in notification && notification.labelState !== "working";
  const mostAttempts = isFinalLabels ? Number.POSITIVE_INFINITY : MOST_ATTEMPTS;
  return withRetries({ timeoutMs: notification.timeoutMs, mostAttempts }, async (signal) => {
    if ("hook" in notification) return notify(notification, notification.token, signal);
    const issues = new (await import("../github/issues.js")).Issues(notification.source, notification.token, signal);
    for (const number of notification.issues) await issues.mark(number, notification.labelState);
  });
}

async function notify({ hook, payload, deliveryId }: HookMessage, token: string, signal: AbortSignal): Promise<void> {
  if (hook.type === "webhook") {
    const headers = { "idempotency-key": deliveryId, ...hook.headers };
    await request("the webhook", hook.url, { method: hook.method, headers, body: payload, signal });
  } else if (hook.type === "discord") {
    const url = `${baseOf(hook.api_url ?? "https://discord.com/api/v10")}/channels/${encodeURIComponent(hook.channel_id)}/messages`;
    const headers = { authorization: `Bot ${token}`, "user-agent": `DiscordBot (herdbook, ${manifest.version})` };
    // Discord posts one message for one nonce, however often it is asked.
    await request("Discord", url, {
      headers,
      body: discordMessage(payload, checksum(deliveryId)),
      signal,
      isRepeatable: true,
    });
  } else {
    const url = `${baseOf(hook.api_url ?? "https://slack.com/api")}/chat.postMessage`;
    const response = await request("Slack", url, {
      headers: { authorization: `Bearer ${token}` },
      body: slackMessage(payload, hook.channel_id),
      signal,
    });
    // Slack reports most failures with status 200.
    const { ok, error } = parseObject(await response.text()) ?? {};
    if (ok !== true)
      throw new ServiceError(`Slack refused it (${/^[a-z_]{1,60}$/.exec(String(error))?.[0] ?? "no reason"})`);
  }
}

interface Request {
  method?: string;
  headers: Record<string, string>;
  body: object;
  signal: AbortSignal;
  isRepeatable?: boolean;
}

async function request(
  service: string,
  url: string,
  { method = "POST", headers, body, signal, isRepeatable = false }: Request,
): Promise<Response> {
  const attempt = async () => {
    const all = new Headers({
      "content-type": "application/json; charset=utf-8",
      "user-agent": `herdbook/${manifest.version}`,
    });
    const target = new URL(url);
    if (target.username)
      all.set(
        "authorization",
        `Basic ${btoa(`${decodeURIComponent(target.username)}:${decodeURIComponent(target.password)}`)}`,
      );
    for (const [name, value] of Object.entries(headers)) all.set(name, value);
    // A redirect would take the headers, which may hold secrets, somewhere that the config does not name.
    return fetchWith(process.env)(Object.assign(target, { username: "", password: "" }), {
      method,
      headers: all,
      body: JSON.stringify(body),
      signal,
      redirect: "manual",
    });
  };
  const response = await attempt().catch((error) => Promise.reject(unreachable(service, error, isRepeatable)));
  if (response.ok) return response;
  const { status } = response;
  const wasTurnedAway = status === 429 || status === 503 || (isRepeatable && status >= 500);
  throw new ServiceError(
    `${service} answered ${status}`,
    wasTurnedAway ? (retryAfterMs(response.headers.get("retry-after")) ?? 0) : undefined,
  );
}

function baseOf(url: string): string {
  return url.replace(/\/+$/, "");
}
