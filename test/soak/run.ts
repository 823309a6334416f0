import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { bundleSimulation } from "../simulation/bundle.js";
import { explain, scenarioIn } from "../simulation/scenario.js";
import { NATS } from "../support/nats.js";
import { Tally } from "../support/tally.js";
import { killUnderLoad } from "./kills.js";
import { World } from "./world.js";

const SEEDS = 10_000;
const TOURS = 10;
const KILLS = 1000;

// Each part gives its faults.

async function withSimulation(work) {
  const directory = mkdtempSync(join(tmpdir(), "herdbook-simulation-"));
  try {
    const reports = await work(await bundleSimulation(directory));
    return reports.flatMap(({ failure }) => (failure ? explain(failure) : []));
  } finally {
    rmSync(directory, { recursive: true });
  }
}

const replay = () =>
  withSimulation(async (simulate) => {
    const report = await simulate({ replay: scenarioIn(process.env) });
    console.log(report.steps.join("\n"));
    return [report];
  });

const simulation = () =>
  withSimulation(async (simulate) => {
    const workers = availableParallelism();
    const share = (total, index) => [
      Math.floor((total * index) / workers) + 1,
      Math.floor((total * (index + 1)) / workers),
    ];
    const reports = await Promise.all(
      Array.from({ length: workers }, (_, index) =>
        simulate({ storms: share(SEEDS, index), tours: share(TOURS, index) }),
      ),
    );
    const tally = new Tally();
    for (const { counts } of reports) for (const [name, count] of Object.entries(counts)) tally.add(name, count);
    console.log(`${tally}`);
    return reports;
  });

async function kills() {
  if (!NATS) throw new Error("The workers need nats-server, which is not installed.");
  const world = new World();
  // Jobs and watchers are detached, so Ctrl-C does not reach them.
  process.once("SIGINT", () => world.close());
  const { tally, faults } = await killUnderLoad(world, { kills: KILLS, seed: 1 }).finally(() => world.close());
  console.log(`${tally}`);
  if (faults.length > 0) return [...faults, `Its files are kept in ${world.home}`];
  world.remove();
  return [];
}

const PARTS = { simulation, kills };
const asked = process.argv.slice(2);
if (asked.some((name) => !Object.hasOwn(PARTS, name))) throw new Error("The parts are `simulation` and `kills`.");
const parts = scenarioIn(process.env) ? { replay } : PARTS;
for (const [name, part] of Object.entries(parts)) {
  if (parts === PARTS && asked.length > 0 && !asked.includes(name)) continue;
  const began = performance.now();
  const faults = await part();
  const seconds = Math.round((performance.now() - began) / 1000);
  console.log([`${name}: ${faults.length > 0 ? "FAILED" : "passed"} in ${seconds} s`, ...faults, ""].join("\n"));
  if (faults.length > 0) process.exitCode = 1;
}
