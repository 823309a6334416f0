import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server on loopback. `answer` gives `[status, body, headers]`, and each entry of `next` takes its place once. */
export async function mockService(answer = (_request): unknown => [200, { ok: true }], tls?) {
  const service = { url: "", requests: [], next: [] };
  const server = (tls ? createSecureServer : createServer)(tls ?? {}, async (incoming, response) => {
    const raw = await text(incoming);
    const { method, headers } = incoming;
    const request = {
      method,
      headers,
      url: new URL(incoming.url, service.url),
      body: raw && JSON.parse(raw),
      at: Date.now(),
    };
    service.requests.push(request);
    const [status, body = {}, more = {}] = await (service.next.shift() ?? answer(request));
    response
      .writeHead(status, { "content-type": "application/json; charset=utf-8", ...more })
      .end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  service.url = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
  onTestFinished(() => void server.close().closeAllConnections());
  return service;
}

export const GITHUB_TOKEN = "ghp_madeUpTokenForTests";
