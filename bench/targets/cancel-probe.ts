// Starts jobs and cancels them all at once, in a fresh process. It prints the processor time for each job, as JSON.

const [libraryPath = "", way = "", count = "", stateDir = ""] = process.argv.slice(2);
const { FleetManager }: typeof import("../../src/index.js") = await import(libraryPath);

async function cpuMsForEachJob(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / Number(count);
}

const manager = new FleetManager({ stateDir });
await manager.initialize();
await manager.start();
const jobIds: string[] = [];
const start = await cpuMsForEachJob(async () => {
  while (jobIds.length < Number(count)) jobIds.push((await manager.trigger("sleeper")).jobId);
});
const ms = await cpuMsForEachJob(() =>
  way === "stop"
    ? manager.stop({ timeout: 0, cancelOnTimeout: true })
    : Promise.all(jobIds.map((jobId) => manager.cancelJob(jobId, way === "kill" ? { timeout: 0 } : {}))),
);
for (const jobId of jobIds) {
  if ((await manager.getJob(jobId)).status !== "cancelled") throw new Error(`${jobId} was not cancelled`);
}
await manager.stop();
console.log(JSON.stringify({ ms, start }));

export {};
