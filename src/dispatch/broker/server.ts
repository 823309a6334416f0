import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { dirname } from "node:path";
import { ask, readMessage, SocketUnavailableError } from "../../adapters/line-socket.js";
import { toError } from "../../errors/base.js";
import { DispatchError } from "../../errors/dispatch.js";
import type { Dispatch } from "../dispatch.js";
import type { Broker } from "./broker.js";

const LONGEST_REQUEST = 1_000_000;
const TIMEOUT_MS = 10_000;
/** The size of `sun_path` on macOS, less its NUL. A longer path is silently truncated. */
const LONGEST_SOCKET_PATH = 103;

/** Serves the broker's operations on its socket, and gives the function that stops. */
export async function serve(dispatch: Dispatch, broker: Broker, path: string): Promise<() => void> {
  const { disk, processes } = dispatch.host;
  if (Buffer.byteLength(path) > LONGEST_SOCKET_PATH)
    throw new DispatchError(
      "invalid_request",
      `${path} is too long for a socket: the limit is ${LONGEST_SOCKET_PATH} bytes.`,
    );
  await dispatch.commit(({ broker: running }) => {
    if (running && processes.liveness(running) === "alive")
      throw new DispatchError("broker_running", `The broker is already running, as pid ${running.pid}.`);
    return [{ type: "broker.started", process: processes.self }];
  });
  // The original herdr-dispatch's broker is in no ledger, and its socket must not be taken either.
  const answer = await ask("broker", path, { id: "probe", op: "tasks", params: {} }, TIMEOUT_MS).catch(toError);
  if (!(answer instanceof SocketUnavailableError && answer.isAbsent))
    throw new DispatchError("broker_running", `Something is already listening at ${path}.`);
  const leftover = disk.stat(path);
  if (leftover?.isFile || leftover?.isDirectory)
    throw new DispatchError("invalid_request", `${path} exists, and is not a socket.`);
  disk.remove(path);
  disk.makeDirectory(dirname(path));

  const server = createServer({ allowHalfOpen: true }, (socket) => void respond(broker, socket));
  const umask = process.umask(0o177);
  server.listen(path);
  process.umask(umask);
  await once(server, "listening");
  return () => void server.close();
}

async function respond(broker: Broker, socket: Socket): Promise<void> {
  // A client that has gone must not end the daemon.
  socket.on("error", () => {});
  let id: unknown = null;
  const reply = (body: object) => socket.end(`${JSON.stringify({ id, ...body })}\n`);
  try {
    socket.setTimeout(TIMEOUT_MS, () => socket.destroy());
    const request = await readMessage(socket, LONGEST_REQUEST);
    socket.setTimeout(0);
    if (!request) throw new DispatchError("invalid_json", "A request is one line with a JSON object.");
    id = request.id ?? null;
    reply({ result: await broker.perform(request.op, request.params ?? {}) });
  } catch (error) {
    reply({
      error: { code: error instanceof DispatchError ? error.code : "internal_error", message: toError(error).message },
    });
  }
}
