import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type * as Library from "../../src/index.js";
import { bareNode, inTurns } from "../harness.js";
import { LIBRARY, scratch, serve, serveNats, wordsOf } from "../processes.js";
import { median, time } from "../statistics.js";
import { millis, row } from "./rows.js";

const env = { HOME: scratch, PATH: "/usr/bin:/bin" };
const SLEEPS_PER_SLOT = 6;
const FLOOD_JOBS = 1000;
const OUTPUT_MEGABYTES = 200;

export async function cluster(): Promise<void> {
  const home = mkdtempSync(join(scratch, "cluster-"));
  writeFileSync(join(home, "herdctl.yaml"), JSON.stringify(configOf(await serveNats())));
  const { FleetManager }: typeof Library = await import(LIBRARY);
  const manager = new FleetManager({
    configPath: home,
    stateDir: join(home, ".herdctl"),
    env,
    logger: { ...console, debug() {}, info() {} },
  });
  const addWorker = (number: number) =>
    serve({ cwd: home, env }, wordsOf(`herdbook worker --slots=1 --name=w${number}`), /Joined/);
  const run = (agent: string, count = 1) =>
    time(async () => {
      const results = await Promise.all(
        Array.from({ length: count }, () => manager.trigger(agent, undefined, { wait: true })),
      );
      if (!results.every(({ success }) => success)) throw new Error(`A job of ${agent} failed`);
    });
  try {
    await manager.initialize();
    await manager.start();
    await addWorker(1);
    const rounds: [number, number][] = [];
    while (rounds.length < 41) rounds.push([await run("local"), await run("remote")]);
    const [local, remote] = [median(rounds.map(([ms]) => ms)), median(rounds.map(([, ms]) => ms))];
    row(
      "A remote job, beyond a local one",
      (remote - local) / (await inTurns(21, bareNode))(0),
      "N",
      2,
      `${millis(remote)} against ${millis(local)}`,
    );
    row(
      `A remote job's output, ${OUTPUT_MEGABYTES} MB`,
      (OUTPUT_MEGABYTES * 1000) / (await run("loud")),
      "MB/s",
      undefined,
    );

    const alone = SLEEPS_PER_SLOT / (await run("sleeper", SLEEPS_PER_SLOT));
    for (let number = 2; number <= 8; number++) await addWorker(number);
    const gain = (8 * SLEEPS_PER_SLOT) / (await run("sleeper", 8 * SLEEPS_PER_SLOT)) / alone;
    row("Jobs that sleep 1 s: 8 workers against one", gain, "x", { atLeast: 7 });

    const before = process.cpuUsage();
    await Promise.all(
      Array.from({ length: 20 }, async () => {
        for (let done = 0; done < FLOOD_JOBS / 20; done++) await run("remote");
      }),
    );
    const { user, system } = process.cpuUsage(before);
    row("The coordinator's processor time for each remote job", (user + system) / 1000 / FLOOD_JOBS, "ms", undefined);
  } finally {
    await manager.stop();
  }
}

function configOf(url: string) {
  return {
    cluster: { url },
    defaults: { runs_on: [], instances: { max_concurrent: 100 } },
    agents: [
      { name: "local", runs_on: "off", command: ["echo", "done"] },
      { name: "remote", command: ["echo", "done"] },
      { name: "sleeper", command: ["sleep", "1"] },
      { name: "loud", command: ["head", "-c", `${OUTPUT_MEGABYTES}000000`, "/dev/zero"] },
    ],
  };
}
