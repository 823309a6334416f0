import { once } from "node:events";
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.js";
import { announced, scripted, serve, until } from "./dashboard.js";

const FLEET = { agents: [scripted("echo", "echo hello", { schedules: { yearly: { cron: "@yearly" } } })] };

/** Not `fetch`, which would not send a Host of the caller's choice. */
async function open({ origin, token }, path, { headers = {}, body = undefined } = {}) {
  const sent = request(`${origin}${path}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    agent: false,
  });
  onTestFinished(() => void sent.destroy());
  const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
  return response;
}

async function ask(site, path, options?) {
  const response = await open(site, path, options);
  const { statusCode: status, headers } = response;
  const body = await text(response);
  return { status, headers, body, ...(headers["content-type"].includes("json") && { json: JSON.parse(body) }) };
}

async function refusal(site, path, options?) {
  const { status, json } = await ask(site, path, options);
  return `${status} ${json.error?.code}`;
}

/** Gives a function for the messages so far. */
async function listen(site, path, lastId?) {
  const response = await open(site, path, { headers: lastId && { "last-event-id": lastId } });
  let received = "";
  response.on("data", (chunk) => (received += chunk)).on("error", () => {});
  return () =>
    received
      .split("\n\n")
      .slice(0, -1)
      .map((block) => Object.fromEntries(block.split("\n").map((line) => line.split(/: (.*)/, 2))))
      .map((message) => ({ ...message, ...JSON.parse(message.data) }));
}

test("only a request with the token, to its own host, from its own origin, is answered", async () => {
  const box = sandbox(FLEET);
  const site = await serve(box);
  const trigger = { body: { agent: "echo" } };
  for (const token of [undefined, `${site.token}x`]) {
    for (const path of ["/api/overview", "/api/changes", "/api/output.txt", "/metrics", "/app.js"])
      expect(await refusal({ ...site, token }, path)).toBe("401 NO_TOKEN");
    expect(await refusal({ ...site, token }, "/api/trigger", trigger)).toBe("401 NO_TOKEN");
    expect(await ask({ ...site, token }, "/")).toMatchObject({ status: 401, body: expect.stringContaining("URL") });
  }
  for (const origin of ["https://example.invalid", "http://localhost:1", "null"])
    expect(await refusal(site, "/api/trigger", { ...trigger, headers: { origin } })).toBe("403 FOREIGN_ORIGIN");
  for (const host of [`example.invalid:${site.port}`, "localhost.example.invalid"])
    expect(await refusal(site, "/api/trigger", { ...trigger, headers: { host } })).toBe("403 FOREIGN_HOST");
  expect(box.events("job.started")).toEqual([]);

  const { status, headers } = await ask({ ...site, token: undefined }, `/?token=${site.token}`);
  expect(status).toBe(200);
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none';.* require-trusted-types-for 'script'/);
  expect(headers).toMatchObject({ "referrer-policy": "no-referrer", "cache-control": "no-store" });
  expect(headers["set-cookie"]).toBeUndefined();
});

test("bad input is refused with its reason, and the past cannot be changed", async () => {
  const site = await serve(sandbox(FLEET));
  for (const path of ["overview?at=yesterday", "jobs?limit=0", "jobs?status=x", "history?type=x", "changes?after=x"])
    expect(await refusal(site, `/api/${path}`), path).toBe("400 INVALID_ARGUMENT");
  for (const path of ["job?id=x", "output?id=../x", "agent?name=x", "dispatch?id=x", "session?agent=echo&id=x", "x"])
    expect(await refusal(site, `/api/${path}`), path).toMatch(/^404 \w*NOT_FOUND$/i);
  expect(await refusal(site, "/api/overview?at=2999-01-01T00:00Z")).toBe("400 INVALID_ARGUMENT");
  expect(await refusal(site, "/api/trigger", { body: { agent: 1 } })).toBe("400 INVALID_ARGUMENT");
  expect(await refusal(site, "/api/trigger?at=2020-01-01T00:00Z", { body: { agent: "echo" } })).toBe("409 READ_ONLY");
});

test("both streams go on from Last-Event-ID, with nothing lost or repeated", async () => {
  const box = sandbox({ agents: [scripted("two", `echo one; ${until("go")}; echo two`)] });
  const site = await serve(box);
  const changes = await listen(site, "/api/changes");
  const { jobId } = (await ask(site, "/api/trigger", { body: { agent: "two" } })).json;
  const output = await listen(site, `/api/output?id=${jobId}`);
  const types = (messages) => messages.flatMap(({ entries }) => entries.map(({ type }) => type));
  await expect.poll(() => types(changes())).toContain("job.adopted");
  await expect.poll(() => output().length).toBe(1);
  const [changeId, outputId] = [changes().at(-1).id, output()[0].id];

  box.write("go");
  await box.event("job.ended");
  const laterChanges = await listen(site, "/api/changes", changeId);
  await expect.poll(() => types(laterChanges())).toEqual(["job.ended"]);
  const laterOutput = await listen(site, `/api/output?id=${jobId}`, outputId);
  await expect.poll(laterOutput).toMatchObject([{ outputs: [{ text: "two\n" }] }, { event: "end" }]);
  expect((await ask(site, `/api/output.txt?id=${jobId}`)).body).toBe("one\ntwo\n");
});

test("a page gets the end of each stream of a flood, with long lines cut, and the download all of it", async () => {
  const wide = `yes "$(printf %60000s x)" | head -n 300`;
  const box = sandbox({ agents: [scripted("tall", "seq 200000 >&2; echo FINAL"), scripted("wide", wide)] });
  const [site] = await Promise.all([serve(box), box.cli("trigger tall --quiet"), box.cli("trigger wide --quiet")]);
  const idOf = (name) => box.events("job.ended").find(({ agent }) => agent === name).jobId;
  const shown = async (name) => {
    const messages = await listen(site, `/api/output?id=${idOf(name)}`);
    await expect.poll(messages).toMatchObject([{ hasGap: true }, { event: "end" }]);
    return messages()[0].outputs.map(({ text }) => text);
  };
  const [tall, lines] = [await shown("tall"), await shown("wide")];
  expect([tall.length, ...tall.slice(-2)]).toEqual([2000, "200000\n", "FINAL\n"]);
  expect(lines.at(-1)).toMatch(/^ {2000}… \(58000 more characters\)\n$/);
  expect(lines.join("").length).toBeLessThanOrEqual(400_000);
  expect((await ask(site, `/api/output.txt?id=${idOf("tall")}`)).body.split("\n")).toHaveLength(200_002);
  expect((await box.cli("logs tall")).stdout).toMatch(/FINAL.*200000/s);
});

test("a failure needs attention while the agent runs again, and `why` needs no kind", async () => {
  const box = sandbox({ agents: [scripted("a", `[ -e once ] || { touch once; exit 1; }; ${until("go")}`)] });
  const [site] = await Promise.all([serve(box), box.cli("trigger a --wait")]);
  const { jobId } = await box.event("job.ended");
  await ask(site, "/api/trigger", { body: { agent: "a" } });
  const attention = async () => (await ask(site, "/api/overview")).json.attention.filter((item) => item.jobId);
  expect(await attention()).toMatchObject([{ kind: "failed_jobs", jobId }]);
  expect((await ask(site, "/api/agent?name=a")).json.failure.jobId).toBe(jobId);
  expect((await ask(site, `/api/why?id=${jobId}`)).json.summary[0]).toContain(jobId);
  box.write("go");
  await expect.poll(attention).toEqual([]);
});

test("output that has been pruned since is known to be gone in the past too", async () => {
  const box = sandbox(FLEET);
  const [site] = await Promise.all([serve(box), box.cli("trigger echo --wait")]);
  const { jobId, at } = await box.event("job.ended");
  await expect.poll(async () => (await box.json("prune --older-than 1s")).jobIds).toEqual([jobId]);
  const { at: prunedAt } = await box.event("output.pruned");
  expect((await ask(site, `/api/job?id=${jobId}&at=${at}`)).json.prunedAt).toBe(prunedAt);
});

test("it goes on after a repair, and after the state directory is made anew", async () => {
  const box = sandbox(FLEET);
  const [site] = await Promise.all([serve(box), box.cli("trigger echo --wait")]);
  const jobs = async () => (await ask(site, "/api/jobs")).json.jobs?.length;
  expect(await jobs()).toBe(1);
  box.write(".herdctl/ledger.jsonl", box.read(".herdctl/ledger.jsonl").replace("fleet.configured", "spoilt"));
  expect((await ask(site, "/api/jobs")).status).toBe(503);
  await box.cli("doctor --repair");
  expect(await jobs()).toBe(1);
  rmSync(box.stateDir, { recursive: true });
  expect((await ask(site, "/api/jobs")).status).toBe(503);
  await box.cli("reset");
  expect(await jobs()).toBe(0);
  await ask(site, "/api/trigger", { body: { agent: "echo" } });
  expect(await jobs()).toBe(1);
});

test("the token in .env holds though the config does not load, and sessions follow the config", async () => {
  const [box, token] = [sandbox("agents: ["), "a-token-of-the-test's-choosing"];
  box.write(".env", `HERDBOOK_WEB_TOKEN="${token}"`);
  const site = { ...(await serve(box)), token };
  for (const [config, status] of [
    [FLEET, 200],
    ["agents: [", 409],
  ]) {
    box.write("herdctl.yaml", config);
    expect((await ask(site, "/api/sessions?agent=other")).status).toBe(status);
  }
});

test("/metrics is in Prometheus's text format", async () => {
  const odd = 'a "quoted" \\ name';
  const box = sandbox({ agents: [scripted("echo", "exit 1", { schedules: { [odd]: { cron: "@yearly" } } })] });
  await box.cli("trigger echo --wait");
  const { body, headers } = await ask(await serve(box), "/metrics");
  expect(headers["content-type"]).toContain("version=0.0.4");
  const label = String.raw`[a-z_]+="(?:[^"\\\n]|\\["\\n])*"`;
  const sample = String.raw`\1(?:\{${label}(?:,${label})*\})? -?\d+(?:\.\d+)?(?:e[-+]\d+)?\n`;
  const family = new RegExp(String.raw`# HELP (herdbook_[a-z_]+) .+\n# TYPE \1 (?:counter|gauge)\n(?:${sample})*`, "g");
  expect(body.replace(family, "")).toBe("");
  const series = body.split("\n").map((line) => line.replace(/ \S+$/, ""));
  expect(new Set(series).size).toBe(series.length);
  expect(body).toContain('herdbook_jobs_total{agent="echo",status="failed"} 1\n');
  expect(body).toContain('herdbook_attention{kind="failed_jobs"} 1\n');
  expect(body).toContain(`schedule=${JSON.stringify(odd)}}`);
});

test("/healthz needs no token, and fails for a dead supervisor or a damaged ledger", async () => {
  const box = sandbox(FLEET);
  const site = { ...(await serve(box)), token: undefined };
  expect(await ask(site, "/healthz")).toMatchObject({ status: 200, json: { ok: true, supervisor: "stopped" } });
  const { child } = await box.supervise();
  expect((await ask(site, "/healthz")).json.supervisor).toBe("running");
  child.kill("SIGKILL");
  await child;
  expect(await ask(site, "/healthz")).toMatchObject({ status: 503, json: { ok: false, supervisor: "dead" } });

  // A commit from far along another chain shows that some are missing.
  const foreign = readFileSync(join(ROOT, "fixtures/format-1/fleet.jsonl"), "utf8").split("\n").at(-2);
  appendFileSync(join(box.stateDir, "ledger.jsonl"), `${foreign}\n`);
  expect(await ask(site, "/healthz")).toMatchObject({ status: 503, json: { ledgers: "unreadable" } });
});

test("a port in use and a short token are clear errors", async () => {
  const box = sandbox(FLEET);
  const { port } = await serve(box);
  const second = await box.cli(`web --port ${port}`);
  expect([second.exitCode, second.stderr]).toEqual([1, expect.stringContaining(`${port}: the port is in use`)]);
  const short = await box.cli("web --port 0", { env: { ...box.env, HERDBOOK_WEB_TOKEN: "short" } });
  expect([short.failed, short.stderr]).toEqual([true, expect.stringContaining("at least 16 characters")]);
});

test.each([
  ["start --web --web-port 0", {}, "SIGTERM"],
  ["start", { web: { enabled: true, port: 0 } }, "SIGKILL"],
])("`%s` with %j serves, until the supervisor ends by %s", async (command, settings, signal) => {
  const site = await announced(sandbox({ ...FLEET, ...settings }).cli(command));
  expect((await ask(site, "/api/overview")).json.status.scheduler.status).toBe("running");
  site.child.kill(signal);
  await expect.poll(() => ask(site, "/healthz").catch(({ code }) => code)).toBe("ECONNREFUSED");
});
