import { defineConfig, type RolldownOptions } from "rolldown";

const shared = {
  platform: "node",
  external: ["@anthropic-ai/claude-agent-sdk"],
  transform: { target: "node20.19" },
} satisfies RolldownOptions;

// Names stay, so that a stack trace in a bug report can be read.
const minify = { compress: false, mangle: false };

// Start-up decides the speed of most commands: everything is bundled, split at each dynamic import,
// and the bins are CommonJS, which Node loads faster than modules.
export default defineConfig([
  {
    ...shared,
    input: { herdbook: "src/cli/herdbook.ts", watcher: "src/cli/watcher.ts" },
    output: {
      dir: "dist/bin",
      format: "cjs",
      strict: true,
      entryFileNames: "[name].cjs",
      chunkFileNames: "chunks/[name].cjs",
      cleanDir: true,
      minify,
    },
  },
  {
    ...shared,
    input: { index: "src/index.ts" },
    output: { dir: "dist/lib", format: "esm", chunkFileNames: "chunks/[name].js", cleanDir: true, minify },
  },
]);
