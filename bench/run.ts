import { rmSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { bareNode, inTurns } from "./harness.js";
import { scratch, stopServices } from "./processes.js";
import { survey } from "./survey/survey.js";
import { agents } from "./targets/agents.js";
import { audit } from "./targets/audit.js";
import { cancel } from "./targets/cancel.js";
import { cluster } from "./targets/cluster.js";
import { dashboard } from "./targets/dashboard.js";
import { dispatch } from "./targets/dispatch.js";
import { occupancy } from "./targets/occupancy.js";
import { millis } from "./targets/rows.js";
import { SEED } from "./worlds/dice.js";

const { positionals: chosen, values: options } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string" }, sizes: { type: "string" }, runs: { type: "string" }, keep: { type: "boolean" } },
});
const PARTS = { agents, cancel, occupancy, dispatch, audit, dashboard, cluster, survey: () => survey(options) };

try {
  const unknown = chosen.find((name) => !(name in PARTS));
  if (unknown) throw new Error(`There is no part "${unknown}". Choose from ${Object.keys(PARTS).join(", ")}.`);
  const machine = `${process.platform} ${process.arch}, ${cpus().length} cores, Node ${process.version}, seed ${SEED}`;
  console.log(`${machine}. N is the time of node -e 0: ${millis((await inTurns(21, bareNode))(0))}\n`);
  for (const [name, measure] of Object.entries(PARTS)) {
    if (chosen.length === 0 || chosen.includes(name)) await measure();
    await stopServices();
  }
} finally {
  await stopServices();
  if (options.keep) console.log(`The inputs are kept in ${scratch}`);
  else rmSync(scratch, { recursive: true, force: true });
}
