import { fork } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { build } from "rolldown";
import { SMALL_CACHES, STAND_INS } from "./edits.js";

const SOURCE = resolve(import.meta.dirname, "../../src");

/**
 * Bundles the simulation into a folder, and gives a function that runs a plan in a process of its own.
 * In one file, a dynamic import waits for no disk, and so cannot change the order of a run.
 */
export async function bundleSimulation(directory, ...moreEdits) {
  const edits = [...SMALL_CACHES, ...STAND_INS, ...moreEdits];
  const unmade = new Set(edits);
  const transform = (original, id) => {
    let code = original;
    for (const edit of edits) {
      const [file, text, replacement] = edit;
      if (id !== join(SOURCE, file) || code.split(text).length !== 2) continue;
      code = code.replace(text, replacement);
      unmade.delete(edit);
    }
    return code === original ? undefined : code;
  };
  const file = join(directory, "simulation.mjs");
  await build({
    input: join(import.meta.dirname, "main.ts"),
    platform: "node",
    external: ["@anthropic-ai/claude-agent-sdk"],
    transform: { target: "node26" },
    plugins: [{ name: "edits", transform }],
    output: { file, format: "esm", codeSplitting: false },
  });
  for (const [name, text] of unmade) throw new Error(`src/${name} does not have exactly one \`${text}\` to replace`);

  return async (plan) => {
    const child = fork(file, [JSON.stringify(plan)], { env: { HOME: directory, TZ: "UTC" }, execArgv: [] });
    let report: unknown;
    child.once("message", (message) => (report = message));
    const [status] = await once(child, "close");
    if (!report) throw new Error(`The simulation ended with status ${status} and no report`);
    return report;
  };
}
