import { fork } from "node:child_process";
import { once } from "node:events";

// Starts jobs and cancels them all at once, in a fresh process. It prints the processor time for each job, as JSON.

const [libraryPath = "", way = "", count = "", stateDir = ""] = process.argv.slice(2);
const { FleetManager }: typeof import("../../src/index.js") = await import(libraryPath);
const manager = new FleetManager({ stateDir });
await manager.initialize();

async function cpuMsForEachJob(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / Number(count);
}

const jobIds: string[] = [];

async function startJobs(): Promise<void> {
  await manager.start();
  while (jobIds.length < Number(count)) jobIds.push((await manager.trigger("sleeper")).jobId);
}

/** Has a copy of this script start and watch the jobs, and gives the function that ends it. */
async function startJobsElsewhere(): Promise<() => Promise<unknown>> {
  const supervisor = fork(import.meta.filename, [libraryPath, "supervise", count, stateDir]);
  jobIds.push(...(await once(supervisor, "message"))[0]);
  return () => {
    supervisor.disconnect();
    return once(supervisor, "exit");
  };
}

if (way === "supervise") {
  await startJobs();
  process.send?.(jobIds);
  await once(process, "disconnect");
  await manager.stop();
} else {
  const endSupervisor = way === "elsewhere" ? await startJobsElsewhere() : undefined;
  const start = endSupervisor ? 0 : await cpuMsForEachJob(startJobs);
  const ms = await cpuMsForEachJob(() =>
    way === "stop"
      ? manager.stop({ timeout: 0, cancelOnTimeout: true })
      : Promise.all(jobIds.map((jobId) => manager.cancelJob(jobId, way === "kill" ? { timeout: 0 } : {}))),
  );
  for (const jobId of jobIds) {
    if ((await manager.getJob(jobId)).status !== "cancelled") throw new Error(`${jobId} was not cancelled`);
  }
  await (endSupervisor ? endSupervisor() : manager.stop());
  console.log(JSON.stringify({ ms, start }));
}
