import { readFileSync } from "node:fs";
import Module from "node:module";
import { join } from "node:path";
import { type Build, type Contents, PACK_FILE } from "./pack.js";

// A process reads the whole pack when it starts, and compiles each chunk only when it is first needed. So it never goes
// back to the package, which may by then be gone or hold another build.

type Compilable = Module & { build: Build; _compile(source: string, path: string): void };

/** `folder` is where the package keeps its commands. A copy of the build is loaded from elsewhere, and names it. */
export function openBuild(folder = __dirname): Build {
  const pack = readFileSync(join(__dirname, PACK_FILE));
  const bodyStart = pack.indexOf("\n") + 1;
  const { id, files }: Contents = JSON.parse(pack.toString("utf8", 0, bodyStart));
  const loaded = new Map<string, Module>();

  function text(name: string): string {
    const [start, end] = files[name] as [number, number];
    return pack.toString("utf8", bodyStart + start, bodyStart + end);
  }

  function load(chunk: string): unknown {
    const known = loaded.get(chunk);
    if (known) return known.exports;
    const path = join(folder, "chunks", chunk);
    const compiled = Object.assign(new Module(path), {
      build,
      filename: path,
      require: (specifier: string) => (specifier.startsWith("./") ? load(specifier.slice(2)) : require(specifier)),
    }) as Compilable;
    loaded.set(chunk, compiled);
    try {
      compiled._compile(text(`chunks/${chunk}`), path);
    } catch (error) {
      loaded.delete(chunk);
      throw error;
    }
    return compiled.exports;
  }

  const build = { id, folder, pack, text, load };
  return build;
}
