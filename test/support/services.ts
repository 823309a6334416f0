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

/** The issues of acme/shop, as GitHub's REST documentation describes them: oldest first on request, 30 or up to 100 a page. */
export async function mockGitHub(count, more = (_number) => ({})) {
  const issues = Array.from({ length: count }, (_, index) => ({
    number: index + 1,
    title: `Issue ${index + 1}`,
    body: null,
    state: "open",
    labels: ["ready"],
    ...more(index + 1),
  }));
  const named = (labels) => labels.map((name) => ({ name }));
  const view = (issue) => ({ ...issue, labels: named(issue.labels) });
  const service = await mockService(({ method, url, headers, body }) => {
    if (headers.authorization !== `token ${GITHUB_TOKEN}`) return [401, { message: "Bad credentials" }];
    const [match, number, labels, name] =
      /^\/repos\/acme\/shop\/issues(?:\/(\d+)(\/labels)?(?:\/(.+))?)?$/.exec(url.pathname) ?? [];
    const issue = issues[number - 1];
    if (!match || (number && !issue)) return [404, { message: "Not Found" }];
    if (!number) return page(url);
    if (!labels) return [200, view(issue)];
    if (method === "POST") issue.labels = [...new Set([...issue.labels, ...body.labels])];
    else if (issue.labels.includes(decodeURIComponent(name)))
      issue.labels = issue.labels.filter((label) => label !== decodeURIComponent(name));
    else return [404, { message: "Label does not exist" }];
    return [200, named(issue.labels)];
  });
  function page(url) {
    const query = Object.fromEntries(url.searchParams);
    const found = issues.filter(
      ({ state, labels }) => state === (query.state ?? "open") && labels.includes(query.labels),
    );
    if (query.direction !== "asc") found.reverse();
    const [size, number] = [Math.min(100, Number(query.per_page ?? 30)), Number(query.page ?? 1)];
    const next = new URL(url);
    next.searchParams.set("page", number + 1);
    return [
      200,
      found.slice((number - 1) * size, number * size).map(view),
      found.length > number * size ? { link: `<${next}>; rel="next"` } : {},
    ];
  }
  return Object.assign(service, { issues, source: { type: "github", repo: "acme/shop", api_url: service.url } });
}
