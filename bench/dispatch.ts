import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Commit } from "../src/events/commit.js";
import type { DispatchEvent } from "../src/events/dispatch.js";
import { againstEmpty, againstNode, at, bin } from "./harness.js";
import { SeededLedger } from "./seeded-ledger.js";

const FINISHED_EVENTS = 100_000;
const REGISTRY = `version: 1
computer: {id: desk, mode: standalone, timezone: Europe/Berlin, orchestrator: {kind: builtin}}
projects:
  site:
    enabled: true
    path: site
    orchestrator: {key: site, kind: builtin}
    tasks:
      nothing: {entrypoint: [/usr/bin/true], scope: Do nothing.}
`;

const run = (home: string, words: string) => bin("herdr-dispatch", home, words.split(" "), { env: { HOME: home } });
const submit = (home: string, id?: string) => () =>
  run(home, `event submit --project site --task nothing --wait --event-id ${id ?? randomUUID()}`)();
const status = (home: string) => run(home, "event status --event-id first");

/** A computer that has run one event. */
function setUp(home: string): string {
  mkdirSync(join(home, "Work/site/.git"), { recursive: true });
  writeFileSync(join(home, "Work/site/.git/HEAD"), "ref: refs/heads/main\n");
  writeFileSync(join(home, "Work/projects.yaml"), REGISTRY);
  submit(home, "first")();
  return home;
}

/** Writes the ledger anew, with that event's own commits again and again under other ids. */
function multiply(home: string): void {
  const stateDir = join(home, ".config/herdr-dispatchd");
  const lines = readFileSync(join(stateDir, "ledger.jsonl"), "utf8").trimEnd().split("\n");
  const commits = lines.map((line) => (JSON.parse(line) as Commit<DispatchEvent>).events);
  rmSync(stateDir, { recursive: true });
  const ledger = new SeededLedger<DispatchEvent>(stateDir);
  for (const events of commits) ledger.commit(...events);
  const own = commits.filter(([event]) => event && "eventId" in event);
  for (let number = 1; number < FINISHED_EVENTS; number++) {
    const renamed = (event: DispatchEvent) => ({
      ...event,
      eventId: `past-${number}`,
      ...("nonceHash" in event && { nonceHash: `${number}${event.stage}` }),
    });
    for (const events of own) ledger.commit(...events.map(renamed));
  }
  ledger.flush();
  status(home)();
}

export function dispatch(): void {
  const [fresh, old] = [setUp(at("fresh computer")), setUp(at("old computer"))];
  multiply(old);
  const rows = [
    ["event submit --wait", 8, submit],
    ["event status", 4, status],
  ] as const;
  for (const [work, target, on] of rows) againstNode(`herdr-dispatch ${work}`, target, 21, on(fresh));
  for (const [work, , on] of rows)
    againstEmpty(work, 21, (home) => on(home === old ? old : setUp(home)), old, "100,000 finished events");
}
