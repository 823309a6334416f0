import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type BuildOptions, build } from "rolldown";
import { type Entry, entryScript, LOADER_FILE, PACK_FILE } from "../src/adapters/program/pack.js";
import { packOf } from "./pack.js";

const shared = {
  platform: "node",
  external: ["@anthropic-ai/claude-agent-sdk", "zod"],
  write: false,
  transform: { target: "node26", define: { LOADED_BUILD: "module.build" } },
  resolve: {
    alias: {
      // Its CommonJS build hides its imports from a bundler.
      "jsonc-parser": "jsonc-parser/lib/esm/main.js",
      // Its build for Node reads process.env for every token, and prints the token if LOG_TOKENS is set.
      yaml: resolve("node_modules/yaml/browser/index.js"),
    },
  },
} satisfies BuildOptions;

// Names stay, so that a stack trace in a bug report can be read.
const minify = { compress: { keepNames: { function: true, class: true } }, mangle: { keepNames: true } };

const COMMANDS = {
  herdbook: "src/cli/herdbook/main.ts",
  fleet: "src/cli/fleet/main.ts",
  "herdr-dispatch": "src/cli/dispatch/main.ts",
  watcher: "src/cli/internal/watcher.ts",
  "token-filter": "src/cli/internal/token-filter.ts",
} satisfies Record<Entry, string>;

// Start-up decides the speed of most commands: everything is bundled, split at each dynamic import,
// and CommonJS, which Node loads faster than modules.
const commonJs = { format: "cjs", strict: true, minify } as const;
const results = await build([
  {
    ...shared,
    input: { ...COMMANDS, library: "src/index.ts", execa: "execa" },
    output: { ...commonJs, entryFileNames: "chunks/[name].cjs", chunkFileNames: "chunks/[name].cjs" },
  },
  { ...shared, input: "src/adapters/program/loader.ts", output: { ...commonJs, entryFileNames: LOADER_FILE } },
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
const build = createRequire(import.meta.url)("../bin/${LOADER_FILE}").openBuild();
export const { ${library?.exports.join(", ")} } = build.load("library.cjs");
`;

rmSync("dist", { recursive: true, force: true });
for (const folder of ["dist/bin", "dist/lib"]) mkdirSync(folder, { recursive: true });
writeFileSync(`dist/bin/${PACK_FILE}`, packOf(files));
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
