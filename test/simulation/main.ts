import { Tally } from "../support/tally.js";
import { simulate } from "./runner.js";
import { themeOf } from "./scenario.js";
import { sealOffTheRealWorld } from "./seal.js";

// The bundle's entry. It takes a plan as JSON, and sends its parent a report.

const { storms = [1, 0], tours = [1, 0], theme, replay } = JSON.parse(process.argv[2]);
const tally = new Tally();
const steps = [];
let failure: object | undefined;

async function run(scenario) {
  const { breach, crashPoints } = await simulate(scenario, tally, replay && ((line) => steps.push(line)));
  if (breach) failure = { ...scenario, ...breach };
  return crashPoints;
}

async function crashAtEveryWrite(seed) {
  const points = await run({ seed, crash: { kind: "kill", point: 0 } });
  tally.add("tours");
  tally.add("tours: places for a crash", points);
  for (const kind of ["kill", "powerLoss"]) {
    for (let point = 1; point <= points && !failure; point++) {
      await run({ seed, crash: { kind, point } });
      tally.add("tours: runs with a crash");
    }
  }
}

sealOffTheRealWorld();
if (replay) await run(replay);
for (let seed = storms[0]; seed <= storms[1] && !failure; seed++) {
  if (theme && theme !== themeOf(seed)) continue;
  await run({ seed });
  tally.add("seeds");
}
for (let seed = tours[0]; seed <= tours[1] && !failure; seed++) await crashAtEveryWrite(seed);
process.send({ counts: tally.counts, failure, steps }, () => process.disconnect());
