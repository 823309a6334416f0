import { nkeys } from "@nats-io/transport-node";
import { execaSync } from "execa";
import { describe, expect, test } from "vitest";
import { loadFleet } from "../../src/config/load.js";
import { sandbox, tempDirectory } from "../support/sandbox.js";
import { cluster, configOf, machine, NATS, natsServer } from "./support.js";

const agents = [{ name: "a", command: ["sh", "-c", 'echo "login: $NATS_SECRET"'] }];

/** Self-signed, so that it is its own authority. */
function certificate(names) {
  const dir = tempDirectory();
  const [cert_file, key_file] = [`${dir}/cert.pem`, `${dir}/key.pem`];
  const words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test".split(" ");
  execaSync("openssl", [...words, "-addext", `subjectAltName=${names}`, "-out", cert_file, "-keyout", key_file]);
  return { cert_file, key_file, ca_file: cert_file };
}

const tlsBlock = (files, more = {}) => `tls: ${JSON.stringify({ ...files, ...more })}`;
const url = "tls://127.0.0.1:${PORT}";

// These load a config, and connect to nothing.
test.each([
  [{ url: "nats://nats.invalid" }, /not on loopback.*TLS.*credentials/],
  [{ url: "nats://127.999.0.1" }, /not on loopback/],
  [{ url: "tls://nats.invalid" }, /It needs credentials/],
  [{ url: ["nats://localhost", "nats://127.0.0.1.invalid"], token_env: "T" }, /It needs TLS/],
  [{ url: "tls://me:made-up@nats.invalid" }, /with no password in it, but found a string/],
  [{ url: "nats://localhost", user: "me" }, /user and password_env together/],
  [undefined, /runs_on: needs `cluster`/],
])("the cluster %j is refused", async (settings, message) => {
  const box = sandbox({ ...configOf(agents), cluster: settings });
  await expect(loadFleet(box.dir, box.env)).rejects.toThrow(message);
});

test("without a cluster, no NATS code is loaded", async () => {
  const box = sandbox({ agents: [{ name: "a", command: ["true"], schedules: { s: { interval: "1h" } } }] });
  box.write(
    "spy.cjs",
    `const vm = require("node:vm");
    const [{ compileFunction }, sources] = [vm, []];
    vm.compileFunction = (source, ...rest) => {
      sources.push(source);
      return compileFunction(source, ...rest);
    };
    process.on("exit", () => console.log(sources.filter((source) => source.includes("$JS.API")).length));`,
  );
  const loaded = async () =>
    (await box.cli("start --for 1s", { env: { ...box.env, NODE_OPTIONS: `-r ${box.path("spy.cjs")}` } })).stdout
      .split("\n")
      .at(-1);
  expect(await loaded()).toBe("0");
  if (!NATS) return;
  box.write("herdctl.yaml", configOf(agents, { url: `nats://127.0.0.1:${(await natsServer()).port}` }));
  expect(await loaded()).toBe("1");
});

describe.skipIf(!NATS)("with a server that asks for them", () => {
  const env = { NATS_SECRET: "made-up-login" };

  test.each([
    ["a token", { token_env: "NATS_SECRET" }, 'authorization { token: "made-up-login" }'],
    [
      "a password",
      { user: "fleet", password_env: "NATS_SECRET" },
      'authorization { user: fleet, password: "made-up-login" }',
    ],
  ])("%s works over TLS, and reaches no job or ledger", async (_, login, authorization) => {
    const { ca_file, ...files } = certificate("IP:127.0.0.1");
    const { head, join, config, server } = await cluster(agents, {
      settings: { url, tls: { ca_file }, ...login },
      env,
      server: `${tlsBlock(files)}\n${authorization}`,
    });
    await join("w", { env });
    expect([
      (await head.cli("trigger a")).stdout,
      head.read(".herdctl/ledger.jsonl").includes(env.NATS_SECRET),
    ]).toEqual(["login: ", false]);
    const stranger = machine(config, server.port, { NATS_SECRET: "wrong" }).cli("worker");
    await expect.poll(() => stranger.seen).toContain("Authorization Violation");
    expect((await machine(config, server.port).cli("worker")).stderr).toContain("NATS_SECRET is not set");
  });

  test("a client certificate works", async () => {
    const tls = certificate("IP:127.0.0.1");
    const { head, join } = await cluster(agents, { settings: { url, tls }, server: tlsBlock(tls, { verify: true }) });
    await join("w");
    expect((await head.cli("trigger a")).exitCode).toBe(0);
  });

  test("a credentials file works", async () => {
    const { credentials, serverConfig } = operatorSetup();
    const home = sandbox();
    home.write("user.creds", credentials);
    const { head, join } = await cluster(agents, {
      settings: { credentials_file: home.path("user.creds") },
      server: serverConfig,
    });
    await join("w");
    expect((await head.cli("trigger a")).exitCode).toBe(0);
  });

  test.each([
    ["has no TLS", undefined, /does not support 'tls'/],
    ["has another host's certificate", "DNS:localhost", /does not match certificate/],
  ])("one that %s is not used", async (_, names, message) => {
    const { ca_file, ...files } = certificate(names ?? "IP:127.0.0.1");
    const { port } = await natsServer(names ? tlsBlock(files) : "");
    const worker = machine(configOf(agents, { url, tls: { ca_file } }), port).cli("worker");
    await expect.poll(() => worker.seen).toMatch(message);
  });
});

/** What `nsc` would make: an operator, an account with JetStream, a system account and a user. */
function operatorSetup() {
  const { createOperator, createAccount, createUser } = nkeys;
  const [operator, account, system, user] = [createOperator(), createAccount(), createAccount(), createUser()];
  const base64 = (value) =>
    Buffer.from(value instanceof Uint8Array ? value : JSON.stringify(value)).toString("base64url");
  const jwt = (issuer, subject, nats) => {
    const claims = { iat: 1, iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...nats, version: 2 } };
    const signed = `${base64({ typ: "JWT", alg: "ed25519-nkey" })}.${base64(claims)}`;
    return `${signed}.${base64(issuer.sign(Buffer.from(signed)))}`;
  };
  const unlimited = (...keys) => Object.fromEntries(["subs", "data", "payload", ...keys].map((key) => [key, -1]));
  const limits = {
    ...unlimited("conn", "imports", "exports", "mem_storage", "disk_storage", "streams", "consumer"),
    wildcards: true,
  };
  const preload = {
    [account.getPublicKey()]: jwt(operator, account, { type: "account", limits }),
    [system.getPublicKey()]: jwt(operator, system, { type: "account", limits: unlimited("conn") }),
  };
  const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n`;
  return {
    credentials: `${block("NATS USER JWT", jwt(account, user, { type: "user", ...unlimited() }))}\n${block("USER NKEY SEED", Buffer.from(user.getSeed()))}`,
    serverConfig: `operator: "${jwt(operator, operator, { type: "operator" })}"\nsystem_account: ${system.getPublicKey()}\nresolver: MEMORY\nresolver_preload: ${JSON.stringify(preload)}`,
  };
}
