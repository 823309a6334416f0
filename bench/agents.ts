import { againstEmpty, againstNode, at, cli, inTurns, millis, probe, row, scratch } from "./harness.js";
import { writeFleet, writeTranscripts } from "./seed.js";
import { MILLION_EVENTS_IN_JOBS, seed } from "./seeded-state.js";

export function agents(): void {
  const [small, large] = [at("small"), at("large")];
  writeFleet(small, 10);
  writeFleet(large, 1000);
  writeTranscripts(small, scratch, 1000);
  const tenThousand = seed(small, "ten-thousand", 10, 10_000);
  const allHaveRun = seed(large, "all-have-run", 1000, 1000);
  const million = seed(small, "million", 10, MILLION_EVENTS_IN_JOBS);
  const largeMillion = seed(large, "large-million", 1000, MILLION_EVENTS_IN_JOBS);
  againstNode("herdbook --version", 2, 21, cli(small, "--version"));
  againstNode("herdbook status, 10 agents", 4, 21, cli(small, "status", "--state", tenThousand));
  againstNode("herdbook jobs, 10,000 past jobs", 4, 21, cli(small, "jobs", "--state", tenThousand));
  againstNode("Importing the library", 3, 11, probe(small, "import", ""));
  againstNode("initialize(), 1,000 agent files: first", 15, 7, probe(large, "initialize", allHaveRun));
  againstNode("initialize(), 1,000 agent files: again", 8, 7, probe(large, "initialize", allHaveRun), "again");
  againstNode("getFleetStatus(), 1,000 agents that have run", 0.1, 5, probe(large, "fleetStatus", allHaveRun));
  againstNode("A job that exits at once, trigger to end", 1, 5, probe(small, "trigger", at("triggers")));
  let colds = 0;
  const sessions = (state: string) => probe(small, "sessions", state);
  againstNode("getAgentSessions(), 1,000 transcripts of 30 KB: cold", 20, 5, () => sessions(at(`cold ${colds++}`))());
  againstNode("getAgentSessions(): in a new process", 4, 7, sessions(at("cold 0")));
  againstNode("getAgentSessions(): warm", 0.25, 7, sessions(at("cold 0")), "warm");

  againstEmpty("herdbook status", 21, (state) => cli(small, "status", "--state", state), million);
  againstEmpty("herdbook jobs", 21, (state) => cli(small, "jobs", "--state", state), million);
  againstEmpty("initialize()", 7, (state) => probe(large, "initialize", state), largeMillion);
  againstEmpty("Trigger to end", 5, (state) => probe(small, "trigger", state), million);
  againstEmpty("getAgentSessions()", 7, sessions, million);
  const statuses = inTurns(5, probe(large, "fleetStatus", allHaveRun), probe(large, "fleetStatus", largeMillion));
  row("getFleetStatus(): 1,000,000 events against 3,000", statuses(1) / statuses(0), "x", 1.25, millis(statuses(1)));

  const commit = inTurns(3, probe(small, "commit", at("commits")));
  row(
    "One commit against a bare lock, write, fsync and unlock",
    commit(0) / commit(0, "bare"),
    "x",
    2.5,
    millis(commit(0)),
  );
  row("Idle CPU, 1,000 schedules", inTurns(1, probe(large, "idle", allHaveRun))(0, "percent"), "%", 0.5);
}
