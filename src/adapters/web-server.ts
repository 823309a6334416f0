import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { FleetManagerError, systemCode, toError } from "../errors/base.js";

export interface Listener {
  port: number;
  /** Such as `http://localhost:8081`. */
  origin: string;
  close(): void;
}

export const hostInUrl = (host: string) => (isIPv6(host) ? `[${host}]` : host.toLowerCase());

/** `localhost` is taken as 127.0.0.1, which every client can reach by that name. */
export async function listen(app: Pick<Hono, "fetch">, host: string, port: number): Promise<Listener> {
  // The library would otherwise replace Request and Response for the whole of a user's program.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, host === "localhost" ? "127.0.0.1" : host), "listening");
  } catch (error) {
    const code = systemCode(error) ?? toError(error).message;
    const fault = code === "EADDRINUSE" ? "the port is in use" : code;
    throw new FleetManagerError(`Cannot listen on ${host}:${port}: ${fault}.`, { code: "CANNOT_LISTEN", cause: error });
  }
  const { port: bound } = server.address() as AddressInfo;
  const origin = `http://${hostInUrl(host)}:${bound}`;
  return { port: bound, origin, close: () => server.close().closeAllConnections() };
}

/**
 * Nothing if it is over the limit. The rest is read and thrown away: Hono's `bodyLimit` leaves it, and the connection is
 * then cut under a proxy's next request. That one also fails on a body in chunks, unless the globals are replaced.
 */
export async function bodyWithin({ body }: Request, mostBytes: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size <= mostBytes) chunks.push(chunk);
  }
  return size <= mostBytes ? Buffer.concat(chunks) : undefined;
}

/** Compares in constant time. */
export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}
