import { writeFileSync } from "node:fs";
import { execa } from "execa";
import { findProgram } from "../../src/adapters/processes/find-program.js";

export const NATS = findProgram("nats-server", `${process.env.PATH}:/usr/sbin`);
if (!NATS && process.env.CI)
  throw new Error("nats-server is not installed, and CI may not skip the tests that need it");

/** A real server on loopback, with its files in this folder. With no port, it takes a free one. */
export async function startNats(folder, { config = "", port = -1 } = {}) {
  writeFileSync(`${folder}/nats.conf`, config);
  const args = ["-c", `${folder}/nats.conf`, "-js", "-sd", folder, "-a", "127.0.0.1", "-p", String(port)];
  const child = execa(NATS, args, { reject: false, extendEnv: false });
  const ready = Promise.withResolvers();
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
    if (log.includes("Server is ready")) ready.resolve();
  });
  child.then(() => ready.reject(new Error(`nats-server ended before it was ready: ${log}`)));
  await ready.promise;
  return {
    port: Number(/client connections on 127\.0\.0\.1:(\d+)/.exec(log)[1]),
    async kill() {
      child.kill("SIGKILL");
      await child;
    },
  };
}
