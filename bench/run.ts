import { rmSync } from "node:fs";
import { cpus } from "node:os";
import { agents } from "./agents.js";
import { audit } from "./audit.js";
import { cluster } from "./cluster.js";
import { dashboard } from "./dashboard.js";
import { dispatch } from "./dispatch.js";
import { bareNode, inTurns, millis, scratch } from "./harness.js";
import { occupancy } from "./occupancy.js";

const PARTS = { agents, occupancy, dispatch, audit, dashboard, cluster };
const chosen = process.argv.slice(2);

try {
  const machine = `${process.platform} ${process.arch}, ${cpus().length} cores, Node ${process.version}`;
  console.log(`${machine}. N is the time of node -e 0: ${millis(inTurns(21, bareNode)(0))}\n`);
  for (const [name, measure] of Object.entries(PARTS))
    if (chosen.length === 0 || chosen.includes(name)) await measure();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
