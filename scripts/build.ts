import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { type BuildOptions, build, type OutputOptions } from "rolldown";
import {
  type Entry,
  entryScript,
  LOADER_FILE,
  MAPS_FILE,
  PACK_FILE,
  type SourceMaps,
} from "../src/adapters/program/pack.js";
import { packOf } from "./pack.js";

const forNode = {
  platform: "node",
  external: ["@anthropic-ai/claude-agent-sdk", "zod"],
  write: false,
  transform: { target: "node26" },
  resolve: {
    alias: {
      // Its CommonJS build hides its imports from a bundler.
      "jsonc-parser": "jsonc-parser/lib/esm/main.js",
      // Its build for Node reads process.env for every token, and prints the token if LOG_TOKENS is set.
      yaml: resolve("node_modules/yaml/browser/index.js"),
    },
  },
} satisfies BuildOptions;

const COMMANDS = {
  herdbook: "src/cli/herdbook/main.ts",
  fleet: "src/cli/fleet/main.ts",
  "herdr-dispatch": "src/cli/dispatch/main.ts",
  watcher: "src/cli/internal/watcher.ts",
  "token-filter": "src/cli/internal/token-filter.ts",
} satisfies Record<Entry, string>;

// Start-up decides the speed of most commands: everything is bundled, split at each dynamic import,
// and CommonJS, which Node loads faster than modules.
const commonJs = { format: "cjs", strict: true, comments: false } satisfies OutputOptions;
const results = await build([
  {
    ...forNode,
    // execa is an entry so that adapters/exec.ts can load it synchronously.
    input: { ...COMMANDS, library: "src/index.ts", execa: "execa" },
    output: {
      ...commonJs,
      entryFileNames: "chunks/[name].cjs",
      chunkFileNames: "chunks/[name]-[hash].cjs",
      // A chunk has no `import()` of its own: see `importPackage`.
      dynamicImportInCjs: false,
      sourcemap: "hidden",
      sourcemapExcludeSources: true,
      sourcemapPathTransform: (source, mapPath) => relative(".", resolve(dirname(mapPath), source)),
    },
  },
  { ...forNode, input: "src/adapters/program/loader.ts", output: { ...commonJs, entryFileNames: LOADER_FILE } },
  {
    input: "src/web/ui/main.tsx",
    platform: "browser",
    write: false,
    transform: { target: "es2023" },
    output: { entryFileNames: "web/app.js", format: "esm", minify: true },
  },
]);
const chunks = results.flatMap(({ output }) => output.filter((file) => file.type === "chunk"));

const files = new Map(chunks.map(({ fileName, code }) => [fileName, code]));
const webFile = (path: string) => readFileSync(`src/web/ui/${path}`, "utf8");
for (const name of readdirSync("src/web/ui/static")) files.set(`web/${name}`, webFile(`static/${name}`));
files.set("web/app.css", ["theme", "frame", "parts", "pages"].map((name) => webFile(`styles/${name}.css`)).join("\n"));

const library = chunks.find(({ isEntry, name }) => isEntry && name === "library");
const libraryScript = `import { createRequire } from "node:module";
const loader = createRequire(import.meta.url)("../bin/${LOADER_FILE}");
export const { ${library?.exports.join(", ")} } = loader.loadLibrary();
`;

const pack = packOf(files);
const maps: SourceMaps = { id: pack.id, chunks: {} };
for (const { fileName, map } of chunks) if (map) maps.chunks[basename(fileName)] = JSON.parse(map.toString());

rmSync("dist", { recursive: true, force: true });
for (const folder of ["dist/bin", "dist/lib"]) mkdirSync(folder, { recursive: true });
writeFileSync(`dist/bin/${PACK_FILE}`, pack.text);
writeFileSync(`dist/bin/${MAPS_FILE}`, gzipSync(JSON.stringify(maps)));
writeFileSync(`dist/bin/${LOADER_FILE}`, files.get(LOADER_FILE) ?? "");
writeFileSync("dist/lib/index.js", libraryScript);
for (const entry of Object.keys(COMMANDS) as Entry[])
  writeFileSync(`dist/bin/${entry}.cjs`, entryScript(entry), { mode: 0o755 });

const modules = chunks.flatMap(({ moduleIds }) => moduleIds);
const packages = new Set(modules.flatMap((id) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), "utf8"))].join(
    "\n\n",
  );
});
writeFileSync("dist/BUNDLED-LICENSES.txt", notices.join("\n\n"));
