import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isoTime } from "../../src/events/commit.js";
import { command, inTurns, withPeakMemory } from "../harness.js";
import { node, scratch } from "../processes.js";
import { PARSE_LINES } from "../survey/floors.js";
import { pastMoments } from "../worlds/history.js";
import { worldOf } from "../worlds/world.js";
import { againstNode, millis, row } from "./rows.js";

const FLOODS = {
  "1 GB in short lines": "yes 'Some output of an ordinary length, as a build would print' | head -c 1000000000",
  "one line of 100 MB": "head -c 100000000 /dev/zero | tr '\\0' x",
};

export async function audit(): Promise<void> {
  const [small, old] = [await worldOf(), await worldOf({ events: 1e6 })];
  const [largeAndOld, job] = [await worldOf({ agents: 1000, events: 1e6 }), old.names.OLD_JOB];
  await againstNode(
    "herdbook history --job, an old job among 1,000,000 events",
    10,
    11,
    command(old, `herdbook history --job ${job}`),
  );
  await againstNode("herdbook why, the same job", 10, 11, command(old, `herdbook why ${job}`));
  const moments = pastMoments();
  await againstNode("herdbook status --at, 1,000 agents, at varied moments", 15, 21, () =>
    command(largeAndOld, `herdbook status --at ${isoTime(moments.next().value)}`)(),
  );

  // With the other two ledgers of a small world, so that both sides read the same lines.
  const oldFleet = { cwd: old.cwd, env: small.env };
  const parseLines = () => ({ ms: node(oldFleet, ["-e", PARSE_LINES, ".herdctl/ledger.jsonl"]).ms });
  const replay = await inTurns(3, parseLines, withPeakMemory(oldFleet, "herdbook replay"));
  row("herdbook replay of 1,000,000 events against JSON.parse", replay(1) / replay(0), "x", 2.5, millis(replay(1)));
  const whole = await inTurns(3, withPeakMemory(old, "herdbook replay"));
  row("  its peak memory, with the other two ledgers as long", whole(0, "megabytes"), "MB", 200, millis(whole(0)));
  rmSync(join(old.cwd, ".herdctl/cache"), { recursive: true });
  const rebuild = await inTurns(1, withPeakMemory(oldFleet, "herdbook jobs"));
  row(
    "Rebuilding their deleted caches, against the same",
    rebuild(0) / replay(0),
    "x",
    undefined,
    `${millis(rebuild(0))}, ${rebuild(0, "megabytes").toFixed(0)} MB`,
  );

  for (const [name, script] of Object.entries(FLOODS)) {
    const cwd = mkdtempSync(join(scratch, "flood-"));
    const agent = { name: "flood", command: ["sh", "-c", script], schedules: { once: { interval: "1h" } } };
    writeFileSync(join(cwd, "herdctl.yaml"), JSON.stringify({ agents: [agent] }));
    const flood = await inTurns(1, withPeakMemory({ cwd, env: small.env }, "herdbook start --for 1s"));
    row(`The supervisor's peak memory, with ${name}`, flood(0, "megabytes"), "MB", 200, millis(flood(0)));
    rmSync(cwd, { recursive: true });
  }
}
