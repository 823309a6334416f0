import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadFleet } from "../../src/config/load.js";
import { outlineOf } from "../../src/config/outline.js";
import { entryIn } from "../../src/projections/entry.js";
import { claimsDirectory } from "../../src/workspaces/claims.js";
import { type Place, run, scratch } from "../processes.js";
import { Leases, writeRepository } from "./claims.js";
import { multiplyEvents, writeComputer } from "./computer.js";
import { writeConfig } from "./config.js";
import { History } from "./history.js";
import { writeTranscripts } from "./transcripts.js";

export interface Sizes {
  /** There are a tenth as many held leases and registered projects. */
  agents: number;
  /** In the fleet's ledger and in the claims ledger, beyond one job for each schedule. A tenth as many dispatch events have finished. */
  events: number;
  transcripts: number;
  /** What each of two jobs printed: one of Claude Code's, and one of a command. */
  logBytes: number;
}

const SMALL: Sizes = { agents: 10, events: 0, transcripts: 10, logBytes: 10_000 };

/** One user's machine: a home with a fleet, leases, a dispatch registry and transcripts. `cwd` is the fleet's folder. */
export interface World extends Place {
  home: string;
  /** What the capitals in a command line stand for. */
  names: Record<"OLD_JOB" | "CHAT_JOB" | "LOUD_JOB" | "SESSION" | "REPOSITORY", string>;
}

/** As many events as fit after the last snapshot, for a new process to read: its worst case. */
const UNCACHED = { fleet: 27, claims: 40 };

/** No job of the benchmark needs a model, and no service is really installed. */
const STAND_INS = { claude: "echo '2.1.0 (Claude Code)'", herdr: "", systemctl: "", launchctl: "" };

let count = 0;

export async function newWorld(larger: Partial<Sizes> = {}, { hasAgentRole = false } = {}): Promise<World> {
  const [sizes, home] = [{ ...SMALL, ...larger }, join(scratch, `home-${++count}`)];
  const [cwd, bin] = [join(home, "fleet"), join(home, "bin")];
  const env = { HOME: home, PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`, FLEET_OWNER: "me" };
  const place = { cwd, env };
  writeConfig(cwd, sizes.agents);
  mkdirSync(bin);
  for (const [name, script] of Object.entries(STAND_INS))
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const [SESSION = ""] = writeTranscripts(join(cwd, "work/chat"), home, sizes.transcripts);

  const leases = new Leases(claimsDirectory(env));
  leases.addEvents(sizes.events);
  leases.hold(
    Array.from({ length: sizes.agents / 10 }, (_, index) => writeRepository(join(home, `code/held-${index}`))),
  );
  run(place, "fleet claims");
  if (sizes.events > 0) leases.addEvents(UNCACHED.claims);

  // Its handler takes a lease, so nothing may be seeded in the claims ledger after this.
  writeComputer(place, home, Math.max(2, sizes.agents / 10), hasAgentRole);
  multiplyEvents(home, sizes.events / 10);
  run(place, "herdr-dispatch event status --event-id first");

  const history = new History(join(cwd, ".herdctl"), outlineOf(await loadFleet(cwd, env)));
  const OLD_JOB = history.addJob("instant", 100, "check");
  history.addEvents(sizes.events);
  history.runEverySchedule();
  const [CHAT_JOB, LOUD_JOB] = [history.addJob("chat", sizes.logBytes), history.addJob("instant", sizes.logBytes)];
  run(place, "herdbook status", { discardsOutput: true });
  if (sizes.events > 0) history.addEvents(UNCACHED.fleet);

  const REPOSITORY = writeRepository(join(home, "code/shop"));
  return { ...place, home, names: { OLD_JOB, CHAT_JOB, LOUD_JOB, SESSION, REPOSITORY } };
}

const shared = new Map<string, Promise<World>>();

/** A world that parts of the benchmark share. */
export function worldOf(larger: Partial<Sizes> = {}): Promise<World> {
  const key = JSON.stringify({ ...SMALL, ...larger });
  return entryIn(shared, key, () => newWorld(larger));
}
