import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { execaSync } from "execa";
import { describe, expect, test } from "vitest";
import { fetchWith, unreachable } from "../../src/adapters/http.js";
import { findProgram } from "../../src/adapters/processes/find-program.js";
import { computer, shell } from "../support/computer.js";
import { mockGitHub } from "../support/github.js";
import { sandbox } from "../support/sandbox.js";
import { GITHUB_TOKEN, mockService } from "../support/services.js";
import { isolatePath, start, startUnit } from "./support.js";

const TINYPROXY = findProgram("tinyproxy", process.env.PATH);
if (!TINYPROXY && process.env.CI)
  throw new Error("tinyproxy is not installed, and CI may not skip the tests that need it");

const PASSWORD = "made-up-password";

/** A server on loopback by an address that is not known as loopback's, and needs no name looked up. */
const asRemote = (url) => url.replace("127.0.0.1", "0.0.0.0");

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A real proxy on loopback, which wants a password. */
async function proxyIn(box) {
  const port = await freePort();
  box.write("proxy.conf", `Port ${port}\nListen 127.0.0.1\nBasicAuth me ${PASSWORD}\nLogLevel Info\n`);
  const child = start(box, [TINYPROXY, "-d", "-c", box.path("proxy.conf")]);
  await expect.poll(() => child.seen).toContain("Accepting connections");
  const requests = () => Array.from(child.seen.matchAll(/Request \(.*?\): (\S+ \S+)/g), ([, request]) => request);
  return { url: `http://me:${PASSWORD}@127.0.0.1:${port}`, port, requests };
}

function certificateIn(box) {
  const words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test".split(" ");
  const names = ["-addext", "subjectAltName=IP:0.0.0.0,IP:127.0.0.1"];
  execaSync("openssl", [...words, ...names, "-out", "ca.pem", "-keyout", "key.pem"], { cwd: box.dir });
  return { cert: box.read("ca.pem"), key: box.read("key.pem") };
}

const faultOf = (env, url) =>
  fetchWith(env)(url).then(
    ({ status }) => status,
    (error) => unreachable("the service", error, false),
  );

describe.skipIf(!TINYPROXY)("behind a proxy", () => {
  test("each scheme goes by its own variable, and loopback and NO_PROXY's hosts go directly", async () => {
    const box = sandbox();
    const proxy = await proxyIn(box);
    const [plain, secure] = [await mockService(), await mockService(undefined, certificateIn(box))];
    const get = (env, url) => faultOf({ NODE_EXTRA_CA_CERTS: box.path("ca.pem"), ...env }, url);
    const statuses = [
      await get({ HTTPS_PROXY: proxy.url }, `${asRemote(plain.url)}/direct`),
      await get({ HTTPS_PROXY: proxy.url }, secure.url),
      await get({ HTTP_PROXY: proxy.url }, plain.url),
      await get({ HTTP_PROXY: proxy.url, no_proxy: "a.test, 0.0.0.0" }, `${asRemote(plain.url)}/direct`),
      await get({ HTTPS_PROXY: proxy.url, NO_PROXY: "*" }, asRemote(secure.url)),
      await get({ http_proxy: proxy.url.replace("http://", ""), HTTP_PROXY: "::" }, `${asRemote(plain.url)}/proxied`),
      await get({ HTTPS_PROXY: proxy.url, NO_PROXY: "a.test" }, asRemote(secure.url)),
    ];
    expect(statuses).toEqual(Array(7).fill(200));
    await expect
      .poll(proxy.requests)
      .toEqual([`GET ${asRemote(plain.url)}/proxied`, `CONNECT ${new URL(asRemote(secure.url)).host}`]);
    expect([...plain.requests, ...secure.requests].filter(({ headers }) => headers["proxy-authorization"])).toEqual([]);
  });

  test("a fault names its variable and never its value, and only what may pass is tried again", async () => {
    const box = sandbox();
    const { port, url } = await proxyIn(box);
    const [secure, closed] = [await mockService(undefined, certificateIn(box)), await freePort()];
    const target = asRemote(secure.url);
    const faults = [
      await faultOf({ HTTPS_PROXY: `127.0.0.1:${port}` }, target),
      await faultOf({ HTTP_PROXY: `127.0.0.1:${port}` }, target.replace("https", "http")),
      await faultOf({ HTTPS_PROXY: `http://me:${PASSWORD}@127.0.0.1:${closed}` }, target),
      await faultOf({ HTTPS_PROXY: url }, `https://0.0.0.0:${closed}`),
      await faultOf({ https_proxy: `ftp://me:${PASSWORD}@127.0.0.1` }, target),
      await faultOf({ NODE_EXTRA_CA_CERTS: box.path("gone.pem") }, target),
      await faultOf({ HTTPS_PROXY: url }, target),
    ];
    expect(
      faults.map(({ message, waitMs }) => [message.replace("the service could not be reached", ""), waitMs]),
    ).toEqual([
      [": the proxy in HTTPS_PROXY wants another user and password (407)", undefined],
      [": the proxy in HTTP_PROXY wants another user and password (407)", undefined],
      [": the proxy in HTTPS_PROXY does not answer (ECONNREFUSED)", 0],
      [": the proxy in HTTPS_PROXY answered 500", 0],
      [": https_proxy is not the address of an HTTP proxy, such as http://proxy.example:3128", undefined],
      [": the file in NODE_EXTRA_CA_CERTS cannot be read (ENOENT)", undefined],
      [" (DEPTH_ZERO_SELF_SIGNED_CERT)", undefined],
    ]);
  });

  test("GitHub and a hook are reached by the proxy and the certificates that only .env names", async () => {
    const box = sandbox();
    const [proxy, github] = [await proxyIn(box), await mockGitHub(1)];
    const receiver = await mockService(undefined, certificateIn(box));
    const work_source = { ...github.source, api_url: asRemote(github.url) };
    const hooks = { after_run: [{ type: "webhook", url: asRemote(receiver.url) }] };
    box.write("herdctl.yaml", {
      agents: [{ name: "a", command: ["true"], work_source, hooks, schedules: { s: { interval: "1d" } } }],
    });
    box.write(
      ".env",
      `GITHUB_TOKEN=${GITHUB_TOKEN}\nHTTP_PROXY=${proxy.url}\nNODE_EXTRA_CA_CERTS=${box.path("ca.pem")}`,
    );
    expect(await box.cli("trigger a --schedule s")).toMatchObject({ exitCode: 0 });
    expect([github.issues[0].labels, receiver.requests.length]).toEqual([["agent-done"], 1]);
    await expect.poll(() => proxy.requests().length).toBe(github.requests.length + 1);
  });

  test.runIf(process.platform === "linux")(
    "the service keeps this shell's proxy, whose password is only in a private file",
    async () => {
      const box = sandbox();
      const [proxy, receiver] = [await proxyIn(box), await mockService(undefined, certificateIn(box))];
      const hooks = { after_run: [{ type: "webhook", url: asRemote(receiver.url) }] };
      box.write("herdctl.yaml", {
        agents: [{ name: "a", command: ["sh", "-c", ":"], hooks, schedules: { s: { interval: "1d" } } }],
      });
      isolatePath(box);
      const env = { ...box.env, HTTPS_PROXY: proxy.url, no_proxy: "a.test", NODE_EXTRA_CA_CERTS: "ca.pem" };
      const shown = [
        await box.cli("service install --dry-run", { env }),
        await box.cli("service install --json", { env }),
      ];
      const { name, files } = JSON.parse(shown[1].stdout);
      const unit = fs.readFileSync(files[0].path, "utf8");
      expect([unit, ...shown.map(({ stdout, stderr }) => stdout + stderr)].join()).not.toContain(PASSWORD);
      expect(unit).toContain('"no_proxy=a.test"');
      const secrets = box.path(`home/.local/state/herdbook/services/${name}.env`);
      expect(fs.statSync(secrets).mode & 0o777).toBe(0o600);

      startUnit(box, unit);
      await expect.poll(() => [receiver.requests.length, proxy.requests().length]).toEqual([1, 1]);

      await box.cli("service install");
      expect(fs.existsSync(secrets)).toBe(false);
      await box.cli("service install", { env });
      await box.cli("service uninstall");
      expect(fs.existsSync(secrets)).toBe(false);
    },
  );
});

test("a dispatched handler gets its submitter's proxy, and none of its tokens", async () => {
  const pc = computer({ tasks: { t: shell('echo "$https_proxy,$SOME_TOKEN" > runs') } });
  await pc.submit("e", "t", "--wait", { https_proxy: "http://127.0.0.1:1", SOME_TOKEN: "made-up" });
  expect(pc.runs()).toEqual(["http://127.0.0.1:1,"]);
});
