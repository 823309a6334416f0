import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { command, inTurns } from "../harness.js";
import { scratch } from "../processes.js";
import { type World, worldOf } from "../worlds/world.js";
import { againstEmpty, againstNode, millis, probe, row } from "./rows.js";

const emptyState = () => mkdtempSync(join(scratch, "state-"));

const uncached = (world: World) => () => {
  rmSync(join(world.cwd, ".herdctl/cache/config"), { recursive: true, force: true });
  return probe(world, "initialize")();
};

const afterEdit = (world: World) => () => {
  appendFileSync(join(world.cwd, "agents/agent-0.yaml"), "# edited\n");
  command(world, "herdbook status")();
  return command(world, "herdbook status")();
};

export async function agents(): Promise<void> {
  const [small, busy, old] = [await worldOf(), await worldOf({ events: 33_000 }), await worldOf({ events: 1e6 })];
  const [large, largeAndOld] = [await worldOf({ agents: 1000 }), await worldOf({ agents: 1000, events: 1e6 })];
  const talkative = await worldOf({ transcripts: 1000 });
  const cold = () => {
    rmSync(join(talkative.cwd, ".herdctl/cache"), { recursive: true, force: true });
    return probe(talkative, "sessions")();
  };
  await againstNode("herdbook --version", 2, 21, command(small, "herdbook --version"));
  await againstNode("herdbook status, 10 agents", 4, 21, command(busy, "herdbook status"));
  await againstNode("herdbook jobs, 10,000 past jobs", 4, 21, command(busy, "herdbook jobs"));
  await againstNode("Importing the library", 3, 11, probe(small, "import"));
  await againstNode("herdbook status, the second call after an edit", 3.5, 21, afterEdit(small));
  await againstNode("initialize(), 1,000 agent files: nothing cached", 22, 7, uncached(large));
  await againstNode("initialize(), 1,000 agent files: cached, in a new process", 3, 7, probe(large, "initialize"));
  await againstNode("initialize(), 1,000 agent files: again", 3, 7, probe(large, "initialize"), "again");
  await againstNode("getFleetStatus(), 1,000 agents that have run", 0.1, 5, probe(large, "fleetStatus"));
  await againstNode("A job that exits at once, trigger to end", 1, 5, probe(small, "trigger", emptyState()));
  await againstNode("getAgentSessions(), 1,000 transcripts of 30 KB: cold", 20, 5, cold);
  await againstNode("getAgentSessions(): in a new process", 4, 7, probe(talkative, "sessions"));
  await againstNode("getAgentSessions(): warm", 0.25, 7, probe(talkative, "sessions"), "warm");

  for (const line of ["herdbook status", "herdbook jobs"]) {
    await againstEmpty(line, 21, command(old, `${line} --state ${emptyState()}`), command(old, line));
  }
  const stateOf = ({ cwd }: World) => join(cwd, ".herdctl");
  // Both ledgers have the 1,000 agents, since reading those is a quarter of a cached initialize().
  await againstEmpty("initialize()", 7, probe(large, "initialize"), probe(largeAndOld, "initialize"));
  await againstEmpty("getAgentSessions()", 7, probe(talkative, "sessions"), probe(talkative, "sessions", stateOf(old)));
  await againstEmpty("getFleetStatus()", 5, probe(large, "fleetStatus"), probe(largeAndOld, "fleetStatus"));
  await againstEmpty("Trigger to end", 5, probe(small, "trigger", emptyState()), probe(old, "trigger"));

  const commit = await inTurns(3, probe(small, "commit", emptyState()));
  row(
    "One commit against a bare lock, write, fsync and unlock",
    commit(0) / commit(0, "bare"),
    "x",
    2.5,
    millis(commit(0)),
  );
  row("Idle CPU, 1,000 agents with schedules", (await inTurns(1, probe(large, "idle")))(0, "percent"), "%", 0.5);
}
