import { connect, type Socket } from "node:net";
import { systemCode, toError } from "../errors/base.js";
import { DispatchError } from "../errors/dispatch.js";
import { asObject, asText, type Json } from "./json-lines.js";
import { parseJsonLines } from "./json-stream.js";

// Herdr and the broker use the same framing: on a Unix socket, one line of JSON each way for each connection.

const LONGEST_REPLY = 64 * 1024 * 1024;

/** The first message. `null` if it is not a JSON object, and nothing if the other side closes first. */
export async function readMessage(socket: Socket, longest: number): Promise<Json | null | undefined> {
  const { promise, resolve, reject } = Promise.withResolvers<Json | null | undefined>();
  socket.on("error", reject);
  const values = parseJsonLines(socket, longest)
    .once("data", (value) => resolve(asObject(value) ?? null))
    .on("end", () => resolve(undefined))
    .on("error", (error) =>
      error instanceof RangeError ? reject(new DispatchError("invalid_request", error.message)) : resolve(null),
    );
  return promise.finally(() => values.destroy());
}

/** Gives the reply's `result`, or throws its `error`. Only `<peer>_unavailable` means that nothing was sent. */
export async function ask(
  peer: "herdr" | "broker",
  path: string,
  request: Json,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Json> {
  const socket = connect(path);
  let isConnected = false;
  socket.once("connect", () => {
    isConnected = true;
    socket.write(`${JSON.stringify(request)}\n`);
  });
  socket.setTimeout(timeoutMs, () =>
    socket.destroy(new DispatchError("timeout", `${path} gave no answer in ${timeoutMs / 1000} s.`)),
  );
  const abandon = () => socket.destroy(new DispatchError("timeout", `${path} has not answered yet.`));
  if (signal?.aborted) abandon();
  signal?.addEventListener("abort", abandon);
  let reply: Json | null | undefined;
  try {
    reply = await readMessage(socket, LONGEST_REPLY);
  } catch (error) {
    if (error instanceof DispatchError) throw error;
    if (!isConnected) throw new SocketUnavailableError(peer, path, error);
  } finally {
    signal?.removeEventListener("abort", abandon);
    socket.destroy();
  }
  if (reply === undefined) throw new DispatchError(`${peer}_disconnected`, `${path} closed before it answered.`);
  const [result, error] = [asObject(reply?.result), asObject(reply?.error)];
  if (error)
    throw new DispatchError(asText(error.code) ?? `${peer}_error`, asText(error.message) ?? "It gave no reason.");
  if (result) return result;
  throw new DispatchError(
    peer === "herdr" ? "herdr_protocol_error" : "invalid_response",
    `${path} gave an answer that is not in its protocol.`,
  );
}

export class SocketUnavailableError extends DispatchError {
  /** Nothing listens there, as opposed to a socket that this process may not use. */
  readonly isAbsent: boolean;

  constructor(peer: string, path: string, cause: unknown) {
    const code = systemCode(cause);
    super(
      `${peer}_unavailable`,
      `${peer === "herdr" ? "Herdr" : "The broker"} cannot be reached at ${path} (${code ?? toError(cause).message}).`,
    );
    this.isAbsent = code === "ENOENT" || code === "ECONNREFUSED";
  }
}
