import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { ledgerIn } from "../src/adapters/open-ledger.js";
import { withFile } from "../src/store/disk.js";
import { systemDisk } from "../src/store/system-disk.js";
import { againstNode, at, cli, inTurns, millis, probe, row, withPeakMemory } from "./harness.js";
import { writeFleet } from "./seed.js";
import { MILLION_EVENTS_IN_JOBS, seed } from "./seeded-state.js";

const FLOODS = {
  "1 GB in short lines": "yes 'Some output of an ordinary length, as a build would print' | head -c 1000000000",
  "one line of 100 MB": "head -c 100000000 /dev/zero | tr '\\0' x",
};

export function audit(): void {
  const [small, large] = [at("small"), at("large")];
  writeFleet(small, 10);
  writeFleet(large, 1000);
  const million = seed(small, "million", 10, MILLION_EVENTS_IN_JOBS);
  const largeMillion = seed(large, "large-million", 1000, MILLION_EVENTS_IN_JOBS);
  const among = (...words: string[]) => cli(small, ...words, "--state", million);
  const oldJob = oldJobIn(million);

  againstNode("herdbook history --job, an old job among 1,000,000 events", 10, 11, among("history", "--job", oldJob));
  againstNode("herdbook why, the same job", 10, 11, among("why", oldJob));
  againstNode("herdbook history, the last 50 events", 10, 11, among("history"));
  againstNode(
    "herdbook status --at, 1,000 agents, the middle of them",
    15,
    7,
    cli(large, "status", "--at", "333333", "--state", largeMillion),
  );

  const replay = inTurns(3, probe(small, "parseLines", million), withPeakMemory(small, "replay", "--state", million));
  row("herdbook replay of 1,000,000 events against JSON.parse", replay(1) / replay(0), "x", 2.5, millis(replay(1)));
  row("  its peak memory", replay(1, "megabytes"), "MB", 200);
  // A fleet of one command, since doctor fails where an agent's program is missing.
  const bare = at("bare");
  writeFleet(bare, 1);
  const doctor = inTurns(1, withPeakMemory(bare, "doctor", "--config", bare, "--state", million));
  row("herdbook doctor, with them", doctor(0) / 1000, "s", undefined, `${doctor(0, "megabytes").toFixed(0)} MB`);
  const rebuild = inTurns(1, probe(small, "rebuildCaches", million));
  row(
    "Rebuilding the deleted caches of 1,000,000 events",
    rebuild(0) / 1000,
    "s",
    undefined,
    `${rebuild(0, "megabytes").toFixed(0)} MB`,
  );

  for (const [name, script] of Object.entries(FLOODS)) {
    mkdirSync(at(name));
    const agent = { name: "flood", command: ["sh", "-c", script], schedules: { once: { interval: "1h" } } };
    writeFileSync(at(`${name}/herdctl.yaml`), JSON.stringify({ agents: [agent] }));
    const flood = inTurns(1, withPeakMemory(at(name), "start", "--for", "1s"));
    row(`The supervisor's peak memory, with ${name}`, flood(0, "megabytes"), "MB", 200, millis(flood(0)));
    rmSync(at(name), { recursive: true });
  }
}

/** From the ledger's first kilobytes. */
function oldJobIn(stateDir: string): string {
  const start = withFile(systemDisk, ledgerIn(stateDir), (file) => file.read(5000, 5000).toString());
  return /job-[\w-]+/.exec(start ?? "")?.[0] ?? "";
}
