import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build } from "rolldown";
import { transformSync } from "rolldown/utils";

const shared = {
  platform: "node",
  external: ["@anthropic-ai/claude-agent-sdk", "zod"],
  transform: { target: "node20.19" },
  // Its CommonJS build hides its imports from a bundler.
  resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
  plugins: [
    {
      // On Node 20 an object built by spreading gets a shape of its own each time. js-yaml builds its parser state so,
      // and takes a third less time over many small files once the spreads are compiled away.
      name: "js-yaml-without-spread",
      transform: {
        filter: { id: /node_modules\/js-yaml\// },
        handler: (code, id) => ({
          code: transformSync(id, code, { target: "es2017" }).code.replace(
            /^import _objectSpread from .*/m,
            "const _objectSpread = Object.assign;",
          ),
        }),
      },
    },
  ],
} satisfies BuildOptions;

// Names stay, so that a stack trace in a bug report can be read.
const minify = { compress: { keepNames: { function: true, class: true } }, mangle: { keepNames: true } };

rmSync("dist", { recursive: true, force: true });

// Start-up decides the speed of most commands: everything is bundled, split at each dynamic import,
// and the bins are CommonJS, which Node loads faster than modules.
const results = await build([
  {
    ...shared,
    input: {
      herdbook: "src/cli/herdbook.ts",
      fleet: "src/cli/fleet.ts",
      "herdr-dispatch": "src/cli/dispatch.ts",
      watcher: "src/cli/watcher.ts",
    },
    output: {
      dir: "dist/bin",
      format: "cjs",
      strict: true,
      entryFileNames: "[name].cjs",
      chunkFileNames: "chunks/[name].cjs",
      minify,
    },
  },
  {
    ...shared,
    input: { index: "src/index.ts" },
    output: { dir: "dist/lib", format: "esm", chunkFileNames: "chunks/[name].js", minify },
  },
  {
    input: { app: "src/web/ui/main.tsx" },
    platform: "browser",
    transform: { target: "es2023" },
    output: { dir: "dist/web", format: "esm", minify: true },
  },
]);

cpSync("src/web/ui/static", "dist/web", { recursive: true });
const sheets = ["theme", "frame", "parts", "pages"].map((name) =>
  readFileSync(`src/web/ui/styles/${name}.css`, "utf8"),
);
writeFileSync("dist/web/app.css", sheets.join("\n"));

for (const bin of ["herdbook", "fleet", "herdr-dispatch"]) chmodSync(`dist/bin/${bin}.cjs`, 0o755);

const modules = results.flatMap(({ output }) =>
  output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : [])),
);
const packages = new Set(modules.flatMap((id) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), "utf8"))].join(
    "\n\n",
  );
});
writeFileSync("dist/BUNDLED-LICENSES.txt", notices.join("\n\n"));
