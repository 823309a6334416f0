import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MAPS_FILE } from "../../src/adapters/program/pack.js";
import { ROOT, sandbox } from "../support/sandbox.js";
import { installPackage, remove } from "./support.js";

const MAPS = `node_modules/herd (1)/dist/bin/${MAPS_FILE}`;

/** The line of source that the first mapped frame names. */
function sourceLineIn(trace) {
  const [, file, line] = /[( ]((?:src|node_modules)\/[^:]+):(\d+):\d+/.exec(trace) ?? [];
  return file && readFileSync(join(ROOT, file), "utf8").split("\n")[line - 1];
}

/** An installed package, and a way to run one of its commands with a stdout that throws. */
function withFault() {
  const box = sandbox();
  const herdbook = join(installPackage(box, "node_modules/herd (1)"), "herdbook.cjs");
  box.write("fault.cjs", 'process.stdout.write = () => { throw new TypeError("planted"); };');
  const traceOf = async (...words) => (await box.run("--require=./fault.cjs", [herdbook, ...words])).stderr;
  return { box, traceOf };
}

test("a command's stack trace names source files and lines, also those of a bundled library", async () => {
  const { traceOf } = withFault();
  const [own, bundled] = [await traceOf("config", "schema"), await traceOf("--version")];
  expect(own).toMatch(/TypeError: planted.*\(src\/cli\//s);
  expect(bundled).toContain("(node_modules/commander/");
  for (const trace of [own, bundled]) expect(sourceLineIn(trace)).toContain(".write(");
  expect(own + bundled).not.toContain("/chunks/");
});

test.each(
  Object.entries({
    "are gone": (box) => remove(box, MAPS),
    "are damaged": (box) => box.write(MAPS, "not gzip"),
    "belong to another build": (box) => {
      const maps = JSON.parse(gunzipSync(readFileSync(box.path(MAPS))));
      box.write(MAPS, gzipSync(JSON.stringify({ ...maps, id: "other" })));
    },
  }),
)("if the maps %s, it names the chunks", async (_, befall) => {
  const { box, traceOf } = withFault();
  befall(box);
  const trace = await traceOf("config", "schema");
  expect(trace).toMatch(/TypeError: planted.*\/chunks\//s);
  expect(sourceLineIn(trace)).toBeUndefined();
});

test("the library changes a program's stack traces only under --enable-source-maps", async () => {
  const box = sandbox();
  installPackage(box);
  box.write(
    "program.mjs",
    `const before = Error.prepareStackTrace;
    const { FleetManager } = await import("./pkg/dist/lib/index.js");
    const error = await new FleetManager({ stateDir: "state" }).start().catch((error) => error);
    console.log(JSON.stringify({ isUntouched: Error.prepareStackTrace === before, trace: error.stack }));`,
  );
  const run = async (first, ...rest) => JSON.parse((await box.run(first, rest)).stdout);
  expect(await run("program.mjs")).toEqual({ isUntouched: true, trace: expect.stringContaining("/chunks/") });
  expect(sourceLineIn((await run("--enable-source-maps", "program.mjs")).trace)).toContain("new InvalidStateError(");
});
