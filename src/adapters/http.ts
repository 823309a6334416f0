import { backoffMs } from "../common/backoff.js";
import { pause, systemClock } from "../common/clock.js";
import type { Environment } from "../config/home.js";
import { ServiceError } from "../errors/work.js";

const BACKOFF = { firstMs: 500, longestMs: 120_000 };

/** Error codes that mean that the request was never sent. */
const UNSENT = new Set([
  "ECONNREFUSED",
  "ENOTFOUND",
  "EAI_AGAIN",
  "ENETUNREACH",
  "EHOSTUNREACH",
  "UND_ERR_CONNECT_TIMEOUT",
]);

const LOOPBACK = /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|\[::1\])$/;

/** A `fetch` that uses the proxy and the certificates that these variables name. Loopback is always reached directly. */
export function fetchWith(env: Environment) {
  const firstSet = (...names: string[]) => names.flatMap((name) => (env[name] ? { name, value: env[name] } : []))[0];
  return async (target: string | URL, init?: RequestInit): Promise<Response> => {
    const url = new URL(target);
    const proxyNames = [
      ...(url.protocol === "https:" ? ["https_proxy", "HTTPS_PROXY"] : []),
      "http_proxy",
      "HTTP_PROXY",
    ];
    const proxy = LOOPBACK.test(url.hostname) ? undefined : firstSet(...proxyNames);
    // Node has read the file that its own environment names.
    const isTrusted = env.NODE_EXTRA_CA_CERTS === process.env.NODE_EXTRA_CA_CERTS;
    const certificates = isTrusted ? undefined : firstSet("NODE_EXTRA_CA_CERTS");
    if (!proxy && !certificates) return fetch(url, init);
    const { fetchBy } = await import("./proxy.js");
    return fetchBy({ proxy, noProxy: firstSet("no_proxy", "NO_PROXY"), certificates }, url, init);
  };
}

/** Retries while that is safe and there is time, and waits at least as long as the service asked. */
export async function withRetries(
  { timeoutMs, mostAttempts }: { timeoutMs: number; mostAttempts: number },
  attempt: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const [signal, deadline] = [AbortSignal.timeout(timeoutMs), systemClock.monotonic() + timeoutMs];
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt(signal);
    } catch (error) {
      if (!(error instanceof ServiceError) || error.waitMs === undefined || attempts === mostAttempts) throw error;
      const waitMs = error.waitMs || backoffMs(BACKOFF, attempts - 1);
      if (systemClock.monotonic() + waitMs >= deadline) throw error;
      await pause(systemClock, waitMs);
    }
  }
}

/** Only the error's code is kept, since its message can quote a URL or a header. */
export function unreachable(service: string, error: unknown, isRepeatable: boolean): ServiceError {
  let [code, isTimeout] = ["", false];
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof ServiceError)
      return new ServiceError(`${service} could not be reached: ${cause.message}`, cause.waitMs);
    if ("code" in cause && typeof cause.code === "string") code = cause.code;
    isTimeout ||= cause.name === "TimeoutError" || cause.name === "AbortError";
  }
  if (isTimeout) return new ServiceError(`${service} did not answer in time`, isRepeatable ? 0 : undefined);
  const message = code ? `${service} could not be reached (${code})` : `the request to ${service} is not valid`;
  return new ServiceError(message, code && (isRepeatable || UNSENT.has(code)) ? 0 : undefined);
}

/** `Retry-After` is a number of seconds, or a date. */
export function retryAfterMs(header: string | number | null | undefined): number | undefined {
  const ms = /^[\d.]+$/.test(String(header)) ? Number(header) * 1000 : Date.parse(String(header)) - systemClock.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, Math.ceil(ms));
}
