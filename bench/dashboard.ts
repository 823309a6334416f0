import { spawn } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { systemHost } from "../src/adapters/host.js";
import { isoTime } from "../src/events/commit.js";
import { FleetStore } from "../src/fleet/store.js";
import { againstNode, at, cli, probe, scratch } from "./harness.js";
import { writeFleet } from "./seed.js";
import { MILLION_EVENTS_IN_JOBS, seedSince } from "./seeded-state.js";

const TOKEN = "the-benchmark-token";
const MONTH_MS = 30 * 86_400_000;
/** Its multiples fall all over the month, forward and back, and never twice in one place. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export async function dashboard(): Promise<void> {
  const [fleet, sinceMs] = [at("large"), Date.now() - MONTH_MS];
  writeFleet(fleet, 1000);
  const state = await seedSince(fleet, "month", MILLION_EVENTS_IN_JOBS, sinceMs);
  await whileServing(fleet, state, async (origin) => {
    const get = (name: string, paths: string[], query = "") =>
      probe(fleet, name, state, ...paths.map((path) => `${origin}${path}?token=${TOKEN}${query}`));
    const page = ["/api/frame", "/api/overview"];
    let moves = 0;
    const slide = () => get("download", page, `&at=${isoTime(sinceMs + ((++moves * GOLDEN_RATIO) % 1) * MONTH_MS)}`)();

    againstNode("The overview, 1,000 agents and 1,000,000 events: stopped", 3, 21, get("download", page));
    await standInAsSupervisor(state);
    againstNode("The overview: running", 3, 21, get("download", page));
    againstNode("The overview: right after a new event", 3, 21, get("downloadAfterEvent", page));
    againstNode("The overview: a timeline of one hour", 3, 21, get("download", page, "&hours=1"));
    againstNode("A slider move, to a moment not asked for before", 15, 21, slide);
    againstNode("/metrics", undefined, 11, get("download", ["/metrics"]));
  });
  againstNode("herdbook usage, 7 days of 11,000 jobs each", undefined, 3, cli(fleet, "usage", "--state", state));
}

async function whileServing(cwd: string, stateDir: string, work: (origin: string) => Promise<void>): Promise<void> {
  const words = [resolve("dist/bin/herdbook.cjs"), "web", "--attached", "--port", "0", "--state", stateDir];
  const env = { HOME: scratch, HERDBOOK_WEB_TOKEN: TOKEN };
  const server = spawn(process.execPath, words, { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  try {
    for await (const line of createInterface(server.stdout)) return await work(/http:\/\/[^/]+/.exec(line)?.[0] ?? "");
    throw new Error("herdbook web did not start");
  } finally {
    server.kill();
  }
}

/** Readers then see a running fleet, and no agent can come due and start. */
async function standInAsSupervisor(stateDir: string): Promise<void> {
  const started = { type: "supervisor.started", process: systemHost.processes.self, checkIntervalMs: 1000 } as const;
  await new FleetStore(systemHost, stateDir, "bench").ledger.commit(() => [started]);
}
