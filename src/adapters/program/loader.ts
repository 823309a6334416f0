import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileFunction } from "node:vm";
import { type Build, type Contents, type Entry, PACK_FILE } from "./pack.js";
import { mapStackTraces } from "./stack-traces.js";

// A process reads the whole pack when it starts, and compiles each chunk only when it is first needed. So it never goes
// back to the package, which may by then be gone or hold another build.

/** What a CommonJS module is given, and then the build, for running-build.ts. */
const CHUNK_PARAMETERS = ["exports", "require", "module", "__filename", "LOADED_BUILD"];

/** npm only warns of `engines`, and a service goes on using the Node that it was installed with. */
const OLDEST_NODE = 26;
const NODE_FAULT =
  Number.parseInt(process.versions.node, 10) < OLDEST_NODE &&
  `herdbook needs Node ${OLDEST_NODE} or later, and ${process.execPath} is ${process.versions.node}.`;

export function runCommand(entry: Entry, folder?: string): void {
  if (NODE_FAULT) {
    console.error(`${NODE_FAULT} If a service or the edit guard ran this, install that again with a newer Node.`);
    process.exit(1);
  }
  const build = openBuild(folder);
  mapStackTraces(build);
  build.load(`${entry}.cjs`);
}

/** Stack traces belong to the program that imports the library, so they are mapped only if it has turned source maps on. */
export function loadLibrary(): unknown {
  if (NODE_FAULT) throw new Error(NODE_FAULT);
  const build = openBuild();
  if (process.sourceMapsEnabled) mapStackTraces(build);
  return build.load("library.cjs");
}

/** `folder` is where the package keeps its commands. A copy of the build is loaded from elsewhere, and names it. */
export function openBuild(folder = __dirname): Build {
  const pack = readFileSync(join(__dirname, PACK_FILE));
  const bodyStart = pack.indexOf("\n") + 1;
  const { id, files }: Contents = JSON.parse(pack.toString("utf8", 0, bodyStart));
  const loaded = new Map<string, { exports: unknown }>();
  const requireInChunk = (name: string) => (name.startsWith("./") ? load(name.slice(2)) : require(name));

  function text(name: string): string {
    const [start, end] = files[name] as [number, number];
    return pack.toString("utf8", bodyStart + start, bodyStart + end);
  }

  function load(chunk: string): unknown {
    const known = loaded.get(chunk);
    if (known) return known.exports;
    const [filename, module] = [join(folder, "chunks", chunk), { exports: {} }];
    loaded.set(chunk, module);
    try {
      const run = compileFunction(text(`chunks/${chunk}`), CHUNK_PARAMETERS, { filename });
      run(module.exports, requireInChunk, module, filename, build);
    } catch (error) {
      loaded.delete(chunk);
      throw error;
    }
    return module.exports;
  }

  const build: Build = { id, folder, pack, text, load, importPackage: (name) => import(name) };
  return build;
}
