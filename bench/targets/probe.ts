import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { median, time } from "../statistics.js";

// One measurement in a fresh process, printed as JSON. It runs in the fleet's folder.
const [libraryPath = "", name = "", stateDir = ".herdctl", ...urls] = process.argv.slice(2);
const loadLibrary = (): Promise<typeof import("../../src/index.js")> => import(libraryPath);

async function typicalTime(runs: number, work: () => unknown): Promise<number> {
  const times: number[] = [];
  while (times.length < runs) times.push(await time(work));
  return median(times);
}

async function openManager() {
  const manager = new (await loadLibrary()).FleetManager({ stateDir });
  await manager.initialize();
  return manager;
}

async function openStore() {
  const [{ systemHost }, { FleetStore }] = await Promise.all([
    import("../../src/adapters/host.js"),
    import("../../src/state/fleet-store.js"),
  ]);
  return new FleetStore(systemHost, stateDir, "bench");
}

async function download(url: string, status = 200): Promise<void> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => get(url, resolve).on("error", reject));
  const body = await buffer(response);
  if (response.statusCode !== status) throw new Error(`${url} gave ${response.statusCode}: ${body}`);
}

async function timeDownloads() {
  // A refusal loads this process's HTTP code, and has the server read nothing.
  await download(new URL(urls[0] ?? "").origin, 401);
  return { ms: await time(() => Promise.all(urls.map((url) => download(url)))) };
}

const probes: Record<string, () => Promise<Record<string, number>>> = {
  import: async () => ({ ms: await time(loadLibrary) }),

  async initialize() {
    await loadLibrary();
    return { ms: await time(openManager), again: await typicalTime(3, openManager) };
  },

  async fleetStatus() {
    const manager = await openManager();
    return { ms: await typicalTime(101, () => manager.getFleetStatus()) };
  },

  async trigger() {
    const manager = await openManager();
    const ms = await typicalTime(41, async () => {
      if (!(await manager.trigger("instant", undefined, { wait: true })).success) throw new Error("The job failed");
    });
    return { ms };
  },

  async sessions() {
    const manager = await openManager();
    const list = async () => {
      if ((await manager.getAgentSessions("chat")).length !== 1000) throw new Error("Sessions are missing");
    };
    return { ms: await time(list), warm: await typicalTime(21, list) };
  },

  async idle() {
    const manager = await openManager();
    await manager.start();
    await sleep(2000);
    const before = process.cpuUsage();
    // A whole minute, since V8 collects the garbage of loading at a moment of its own choosing.
    const ms = await time(() => sleep(60_000));
    const { user, system } = process.cpuUsage(before);
    const { triggerCount } = (await manager.getFleetStatus()).scheduler;
    await manager.stop();
    if (triggerCount > 0) throw new Error("The fleet was not idle");
    return { percent: (user + system) / 10 / ms };
  },

  async commit() {
    const { default: lockfile } = await import("proper-lockfile");
    const store = await openStore();
    store.prepare();
    const barePath = join(stateDir, "bare");
    const bare = () => {
      const release = lockfile.lockSync(barePath, { realpath: false });
      const file = openSync(barePath, "a");
      writeSync(file, `${"x".repeat(240)}\n`);
      fsyncSync(file);
      closeSync(file);
      release();
    };
    const commit = () => store.ledger.commit(() => [{ type: "schedule.enabled", agent: "agent-1", schedule: "check" }]);
    // Totals and not medians, so that the snapshots and index writes that some commits pay for are counted.
    const totals = { ms: 0, bare: 0 };
    for (let run = 0; run < 3000; run++) {
      totals.bare += (await time(bare)) / 3000;
      totals.ms += (await time(commit)) / 3000;
    }
    return totals;
  },

  download: timeDownloads,

  async downloadAfterEvent() {
    await (await openStore()).ledger.commit(() => [{ type: "schedule.enabled", agent: "agent-1", schedule: "check" }]);
    return timeDownloads();
  },
};

console.log(JSON.stringify(await probes[name]?.()));
