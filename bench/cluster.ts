import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { findProgram } from "../src/adapters/processes/find-program.js";
import type * as Library from "../src/index.js";
import { at, bareNode, inTurns, millis, row, scratch } from "./harness.js";
import { median } from "./statistics.js";

const env = { HOME: scratch, PATH: "/usr/bin:/bin" };
const SLEEPS_PER_SLOT = 6;
const FLOOD_JOBS = 1000;
const OUTPUT_MEGABYTES = 200;

export async function cluster(): Promise<void> {
  const program = findProgram("nats-server", `${process.env.PATH}:/usr/sbin`);
  if (!program) throw new Error("The cluster's rows need nats-server");
  const children: ChildProcess[] = [];
  const startUntil = async (pattern: RegExp, file: string, words: string[]) => {
    const child = spawn(file, words, { env, stdio: ["ignore", "ignore", "pipe"] });
    children.push(child);
    for await (const line of createInterface(child.stderr)) {
      if (pattern.test(line)) return pattern.exec(line)?.[1];
    }
    throw new Error(`${file} did not start`);
  };
  const home = at("cluster");
  mkdirSync(home);
  const port = await startUntil(/client connections on .*:(\d+)/, program, [
    "-js",
    "-sd",
    home,
    "-a",
    "127.0.0.1",
    "-p",
    "-1",
  ]);
  writeFileSync(join(home, "herdctl.yaml"), JSON.stringify(configOf(`nats://127.0.0.1:${port}`)));
  const { FleetManager }: typeof Library = await import(resolve("dist/lib/index.js"));
  const manager = new FleetManager({
    configPath: home,
    stateDir: join(home, ".herdctl"),
    env,
    logger: { ...console, debug() {}, info() {} },
  });
  const addWorker = (number: number) =>
    startUntil(/Joined/, process.execPath, [
      resolve("dist/bin/herdbook.cjs"),
      "worker",
      "-c",
      home,
      "--slots=1",
      `--name=w${number}`,
    ]);
  const run = async (agent: string, count = 1) => {
    const began = performance.now();
    const results = await Promise.all(
      Array.from({ length: count }, () => manager.trigger(agent, undefined, { wait: true })),
    );
    if (!results.every(({ success }) => success)) throw new Error(`A job of ${agent} failed`);
    return performance.now() - began;
  };
  try {
    await manager.initialize();
    await manager.start();
    await addWorker(1);
    const rounds: [number, number][] = [];
    while (rounds.length < 41) rounds.push([await run("local"), await run("remote")]);
    const [local, remote] = [median(rounds.map(([ms]) => ms)), median(rounds.map(([, ms]) => ms))];
    row(
      "A remote job, beyond a local one",
      (remote - local) / inTurns(21, bareNode)(0),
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
    await Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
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
