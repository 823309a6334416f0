import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inTurns, type Measurement, probing } from "../harness.js";
import { bundled, scratch } from "../processes.js";
import { millis, row } from "./rows.js";

const [FEW, MANY] = [50, 200];
const SLEEPER = {
  name: "sleeper",
  command: ["sleep", "600"],
  working_directory: ".",
  instances: { max_concurrent: MANY },
};

/** Whether stopping a job costs more when many others are running. */
export async function cancel(): Promise<void> {
  const probe = probing(await bundled("bench/targets/cancel-probe.ts"));
  const cancelling =
    (way: string, count: number): Measurement =>
    () => {
      const cwd = mkdtempSync(join(scratch, "cancel-"));
      writeFileSync(join(cwd, "sleeper.yaml"), JSON.stringify(SLEEPER));
      writeFileSync(join(cwd, "herdctl.yaml"), JSON.stringify({ version: 1, agents: [{ path: "sleeper.yaml" }] }));
      return probe({ cwd, env: { HOME: cwd, PATH: "/usr/bin:/bin" } }, way, String(count), join(cwd, ".herdctl"))();
    };
  const ways = {
    stop: "stop()",
    cancel: "cancelJob()",
    kill: "cancelJob(), no grace",
    elsewhere: "cancelJob(), another process",
  };
  for (const [way, name] of Object.entries(ways)) {
    const of = await inTurns(3, cancelling(way, FEW), cancelling(way, MANY));
    const compare = (work: string, figure: string, target?: number) => {
      const [few, many] = [of(0, figure), of(1, figure)];
      row(
        `${work}: CPU a job, ${MANY} against ${FEW}`,
        many / few,
        "x",
        target,
        `${millis(many)} against ${millis(few)}`,
      );
    };
    if (way === "stop") compare("trigger()", "start");
    compare(name, "ms", 1.25);
  }
}
