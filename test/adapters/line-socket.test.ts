import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { ask, readMessage } from "../../src/adapters/line-socket.js";
import { sandbox } from "../support/sandbox.js";

/** A server that hands each connection to `serve`, and the path of its socket. */
async function listening(serve) {
  const path = sandbox().path("s");
  const server = createServer({ allowHalfOpen: true }, (socket) => serve(socket.on("error", () => {})));
  await once(server.listen(path), "listening");
  onTestFinished(() => void server.close());
  return path;
}

const outcomeOf = (path, request = {}) => ask("broker", path, request, 30_000).catch(({ code }) => code);

test.each([
  ['{"result":{"a":"é"}}\n', { a: "é" }],
  ['{"result":{}}', {}],
  ['{"result":{}}\r\nnot JSON\n', {}],
  ["not JSON\n", "invalid_response"],
  ["[]\n", "invalid_response"],
  ["", "broker_disconnected"],
])("the reply %j gives %j", async (reply, outcome) => {
  expect(await outcomeOf(await listening((socket) => socket.resume().end(reply)))).toEqual(outcome);
});

test("a line may be as long as the limit and no longer, and a sender of more still gets the answer", async () => {
  const path = await listening(async (socket) => {
    const reply = await readMessage(socket, 200_000).then(
      () => ({ result: {} }),
      ({ code }) => ({ error: { code } }),
    );
    socket.end(JSON.stringify(reply));
  });
  const send = (length) => outcomeOf(path, { a: "x".repeat(length - '{"a":""}'.length) });
  expect(await Promise.all([200_000, 200_001, 5_000_000].map(send))).toEqual([
    {},
    "invalid_request",
    "invalid_request",
  ]);
});

test("a reply of 60 MB is read in time that grows only with its length", async () => {
  const reply = `${JSON.stringify({ result: { a: "x".repeat(60_000_000) } })}\n`;
  const path = await listening((socket) => socket.resume().end(reply));
  const before = process.cpuUsage();
  expect((await outcomeOf(path)).a.length).toBe(60_000_000);
  expect(process.cpuUsage(before).user).toBeLessThan(5_000_000);
});
