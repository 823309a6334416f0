import { Hono } from "hono";
import { parseObject } from "../adapters/json-lines.js";
import { runningBuild } from "../adapters/program/running-build.js";
import type { Listener } from "../adapters/web-server.js";
import { bodyWithin, listen } from "../adapters/web-server.js";
import { instantOf } from "../audit/instant.js";
import type { OverviewContext } from "../audit/overview/context.js";
import { contextAt, reopened } from "../audit/overview/context.js";
import { areReadable, healthOf } from "../audit/overview/health.js";
import { FleetManagerError, InvalidArgumentError } from "../errors/base.js";
import { DispatchError } from "../errors/dispatch.js";
import { LedgerError } from "../errors/ledger.js";
import { requireStore } from "../operations/context.js";
import { ACTIONS } from "./actions.js";
import type { Backend } from "./backend.js";
import { viewContext } from "./backend.js";
import { guard, protectiveHeaders } from "./guard.js";
import { metricsOf } from "./metrics.js";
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

export function serveDashboard(given: Backend, { host, port, token }: Address): Promise<Listener> {
  let backend = given;
  // One page asks for several views of one moment.
  let past: { at: string; moment: OverviewContext } | undefined;
  const app = new Hono().use(protectiveHeaders, guard(host, token), (_, next) => {
    if (!areReadable(backend.present))
      [backend, past] = [{ ...backend, present: reopened(backend.present) }, undefined];
    return next();
  });

  app.get("/", (context) => context.html(assetText("index.html").replaceAll("{token}", encodeURIComponent(token))));
  for (const [name, type] of Object.entries(ASSETS)) {
    app.get(`/${name}`, (context) => context.body(assetText(name), 200, { "content-type": `${type}; charset=utf-8` }));
  }

  const momentAt = (at: string | undefined) => {
    const { present } = backend;
    if (at === undefined) return present;
    const timeMs = instantOf("at", at);
    if (past?.at !== at || past.moment.host.clock.now() < timeMs) past = { at, moment: contextAt(present, timeMs) };
    return past.moment;
  };
  for (const [name, view] of Object.entries(VIEWS)) {
    app.get(`/api/${name}`, async (context) =>
      context.json(
        (await view(
          viewContext(momentAt(context.req.query("at")), backend.fixture),
          context.req.query(),
          backend,
        )) as object,
      ),
    );
  }
  for (const [name, act] of Object.entries(ACTIONS)) {
    app.post(`/api/${name}`, async (context) => {
      const frozen = backend.fixture ? "A fixture" : context.req.query("at") !== undefined && "The past";
      if (frozen) throw new FleetManagerError(`${frozen} cannot be changed.`, { code: "READ_ONLY" });
      const body = await bodyWithin(context.req.raw, LARGEST_REQUEST_BYTES);
      if (!body) throw new InvalidArgumentError("The request is over the limit of 8 MB.");
      return context.json(await act(backend, parseObject(body.toString())));
    });
  }
  const presentStore = () => requireStore({ store: backend.present.fleet });
  app.get("/api/changes", (context) => streamChanges(context, backend.present));
  app.get("/api/output", (context) => streamOutput(context, presentStore(), context.req.query("id") ?? ""));
  app.get("/api/output.txt", (context) => downloadOutput(context, presentStore(), context.req.query("id") ?? ""));
  app.get("/metrics", async (context) =>
    context.body(await metricsOf(backend.present), 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }),
  );
  app.get("/healthz", (context) => {
    const health = healthOf(backend.present);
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
