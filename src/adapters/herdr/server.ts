import { spawn } from "node:child_process";
import { once } from "node:events";
import { homeOf } from "../../config/home.js";
import { DispatchError } from "../../errors/dispatch.js";
import { SocketUnavailableError } from "../line-socket.js";
import type { Herdr } from "./client.js";

const START_MS = 15_000;

/** Starts a server if nothing listens, and says whether it did. A slow or faulty one is left, as it may host agents. */
export async function ensureServer(herdr: Herdr, program: () => string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const isUp = () =>
    herdr
      .call("ping", {})
      .catch((error) =>
        error instanceof SocketUnavailableError && error.isAbsent ? undefined : Promise.reject(error),
      );
  if (await isUp()) return false;
  // These would make it another session's server, or make it refuse to run inside itself.
  const own = Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^HERDR_(?:ENV|SESSION|SOCKET_PATH|\w+_ID)$/.test(name)),
  );
  const child = spawn(program(), ["server"], { cwd: homeOf(env), env: own, detached: true, stdio: "ignore" });
  await once(child, "spawn");
  child.unref();
  if (await herdr.poll(START_MS, isUp)) return true;
  throw new DispatchError(
    "herdr_unavailable",
    `\`${program()} server\` was started, but nothing listens at ${herdr.socket}.`,
  );
}
