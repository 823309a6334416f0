import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished } from "vitest";
import { startNats } from "../support/nats.js";
import { sandbox, tempDirectory } from "../support/sandbox.js";

export { NATS } from "../support/nats.js";

/** A real server for one test. `start` brings it back on the same port. */
export async function natsServer(config = "") {
  const folder = tempDirectory();
  const server = await startNats(folder, { config });
  onTestFinished(() => server.kill());
  const start = async () => void Object.assign(server, await startNats(folder, { config, port: server.port }));
  return Object.assign(server, { start });
}

/** A link to the server that a test can cut. While it is cut, bytes vanish and nothing is closed, as on a real network. */
export async function cable(port) {
  const link = { port: 0, isCut: false, swallows: (_bytes) => false };
  const sockets = [];
  const proxy = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    let hasLostBytes = false;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.push(from);
      from.on("error", () => {}).on("close", () => to.destroy());
      from.on("data", (bytes) => {
        hasLostBytes ||= link.isCut || link.swallows(bytes);
        if (!hasLostBytes) to.write(bytes);
        else if (!link.isCut) from.destroy();
      });
    }
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    proxy.close();
    for (const socket of sockets) socket.destroy();
  });
  return Object.assign(link, { port: proxy.address().port });
}

export const configOf = (agents, cluster = {}) => ({
  cluster: { url: "nats://127.0.0.1:${PORT}", ...cluster },
  defaults: { runs_on: [] },
  agents,
});

/** Another machine: its own folder, home, environment and copy of the config. */
export function machine(config, port, env = {}) {
  return withWorker(sandbox(config, { env: { PORT: String(port), ...env } }));
}

export function withWorker(box) {
  return Object.assign(box, {
    async work(name, flags = "") {
      const child = box.cli(`worker --name ${name} ${flags}`.trim());
      await expect.poll(() => child.seen).toContain("Joined the fleet");
      return { child };
    },
  });
}

/** A running coordinator, and a way to add machines to it. */
export async function cluster(agents, { settings = {}, env = {}, server: serverConfig = "" } = {}) {
  const server = await natsServer(serverConfig);
  const config = configOf(agents, settings);
  const head = machine(config, server.port, env);
  const { child: coordinator } = await head.supervise();
  async function join(name, { flags = "", port = server.port, env: own = {} } = {}) {
    const box = machine(config, port, own);
    return Object.assign(box, await box.work(name, flags));
  }
  const statusOf = async (name) => (await head.json("workers")).workers.find((worker) => worker.name === name)?.status;
  return { server, config, head, coordinator, join, statusOf };
}

export async function kill(child) {
  child.kill("SIGKILL");
  await child;
}
