import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { FleetManagerError, systemCode, toError } from "../errors/base.js";

export interface Listener {
  port: number;
  close(): void;
}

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
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}

/** In a time that says nothing of where they differ. */
export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}
