import { Hono } from "hono";
import { parseObject } from "../adapters/json-lines.js";
import { runningBuild } from "../adapters/program/running-build.js";
import type { Listener } from "../adapters/web-server.js";
import { bodyWithin, listen } from "../adapters/web-server.js";
import { areReadable, healthOf } from "../audit/overview/health.js";
import type { Vantage } from "../audit/overview/vantage.js";
import { reopened, vantageAt } from "../audit/overview/vantage.js";
import { FleetManagerError, InvalidArgumentError } from "../errors/base.js";
import { DispatchError } from "../errors/dispatch.js";
import { LedgerError } from "../errors/ledger.js";
import { ACTIONS } from "./actions.js";
import { guard, protectiveHeaders } from "./guard.js";
import { metricsOf } from "./metrics.js";
import { instantOf } from "./query.js";
import type { Site } from "./site.js";
import { requireFleet } from "./site.js";
import { downloadOutput, streamChanges, streamOutput } from "./streams.js";
import { VIEWS } from "./views.js";

export interface Address {
  host: string;
  port: number;
  token: string;
}

const ASSETS = { "app.js": "text/javascript", "app.css": "text/css", "icon.svg": "image/svg+xml" };
/** Room for the largest prompt, escaped. */
const LARGEST_REQUEST_BYTES = 8 * 1024 * 1024;

export function serveDashboard(given: Site, { host, port, token }: Address): Promise<Listener> {
  let site = given;
  // One page asks for several views of one moment.
  let past: { at: string; vantage: Vantage } | undefined;
  const app = new Hono().use(protectiveHeaders, guard(host, token), (_, next) => {
    if (!areReadable(site.present)) [site, past] = [{ ...site, present: reopened(site.present) }, undefined];
    return next();
  });

  app.get("/", (context) => context.html(assetText("index.html").replaceAll("{token}", encodeURIComponent(token))));
  for (const [name, type] of Object.entries(ASSETS)) {
    app.get(`/${name}`, (context) => context.body(assetText(name), 200, { "content-type": `${type}; charset=utf-8` }));
  }

  const vantageFor = (at: string | undefined) => {
    const { present } = site;
    if (at === undefined) return present;
    const timeMs = instantOf("at", at);
    if (past?.at !== at || past.vantage.host.clock.now() < timeMs) past = { at, vantage: vantageAt(present, timeMs) };
    return past.vantage;
  };
  for (const [name, view] of Object.entries(VIEWS)) {
    app.get(`/api/${name}`, async (context) =>
      context.json((await view(vantageFor(context.req.query("at")), context.req.query(), site)) as object),
    );
  }
  for (const [name, act] of Object.entries(ACTIONS)) {
    app.post(`/api/${name}`, async (context) => {
      const frozen = site.fixture ? "A fixture" : context.req.query("at") !== undefined && "The past";
      if (frozen) throw new FleetManagerError(`${frozen} cannot be changed.`, { code: "READ_ONLY" });
      const body = await bodyWithin(context.req.raw, LARGEST_REQUEST_BYTES);
      if (!body) throw new InvalidArgumentError("The request is over the limit of 8 MB.");
      return context.json(await act(site, parseObject(body.toString())));
    });
  }
  app.get("/api/changes", (context) => streamChanges(context, site.present));
  app.get("/api/output", (context) => streamOutput(context, requireFleet(site.present), context.req.query("id") ?? ""));
  app.get("/api/output.txt", (context) =>
    downloadOutput(context, requireFleet(site.present), context.req.query("id") ?? ""),
  );
  app.get("/metrics", async (context) =>
    context.body(await metricsOf(site.present), 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }),
  );
  app.get("/healthz", (context) => {
    const health = healthOf(site.present);
    return context.json(health, health.ok ? 200 : 503);
  });

  app.notFound((context) => context.json({ error: { code: "NOT_FOUND", message: "There is no such page." } }, 404));
  app.onError((error, context) => {
    const code = isExpected(error) ? error.code : "UNEXPECTED_ERROR";
    return context.json({ error: { code, message: error.message } }, statusFor(error));
  });
  return listen(app, host, port);
}

const isExpected = (error: Error) => error instanceof FleetManagerError || error instanceof DispatchError;

function statusFor(error: Error) {
  if (!isExpected(error)) return 500;
  if (error instanceof LedgerError) return 503;
  return /not_found$/i.test(error.code) ? 404 : error.code === "INVALID_ARGUMENT" ? 400 : 409;
}

function assetText(name: string): string {
  return runningBuild().text(`web/${name}`);
}
