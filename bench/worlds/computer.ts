import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { type Commit, isoTime } from "../../src/events/commit.js";
import type { DispatchEvent } from "../../src/events/dispatch.js";
import { type Place, run } from "../processes.js";
import { writeRepository } from "./claims.js";
import { Dice } from "./dice.js";
import { PAST_MS } from "./history.js";
import { SeededLedger } from "./seeded-ledger.js";

/** A registry, with one event that has run: `first`. With `hasAgent`, the role of the project `docs` is in Herdr. */
export function writeComputer(place: Place, home: string, projects: number, hasAgent: boolean): void {
  const dice = new Dice("registry");
  const ids = ["site", "docs", ...Array.from({ length: projects - 2 }, (_, index) => `app-${index}`)];
  const project = (id: string) => ({
    enabled: true,
    path: writeRepository(join(home, "Work", id)),
    orchestrator: { key: id, kind: hasAgent && id === "docs" ? "codex" : "builtin" },
    tasks: { nothing: { scope: dice.text(80), entrypoint: ["true"], verify_entrypoint: ["true"] } },
  });
  const computer = { id: "studio", mode: "standalone", timezone: "America/Denver", orchestrator: { kind: "builtin" } };
  const registry = { version: 1, computer, projects: Object.fromEntries(ids.map((id) => [id, project(id)])) };
  writeFileSync(join(home, "Work/projects.yaml"), stringify(registry));
  run(place, "herdr-dispatch event submit --project site --task nothing --wait --event-id first");
}

/** Writes the dispatch ledger anew, with the commits of `first` again and again under other ids. */
export function multiplyEvents(home: string, finished: number): void {
  const [dice, stateDir] = [new Dice("dispatch"), join(home, ".config/herdr-dispatchd")];
  const lines = readFileSync(join(stateDir, "ledger.jsonl"), "utf8").trimEnd().split("\n");
  const commits = lines.map((line) => (JSON.parse(line) as Commit<DispatchEvent>).events);
  rmSync(stateDir, { recursive: true });
  const [ledger, sinceMs] = [new SeededLedger<DispatchEvent>(stateDir), Date.now() - PAST_MS];
  ledger.at = isoTime(sinceMs);
  for (const events of commits) ledger.commit(...events);
  const own = commits.filter(([event]) => event && "eventId" in event);
  for (let number = 1; number < finished; number++) {
    const eventId = `studio:nightly:${dice.uuid()}:site:nothing`;
    const renamed = (event: DispatchEvent) => ({
      ...event,
      eventId,
      ...("nonceHash" in event && { nonceHash: `${number}${event.stage}` }),
    });
    ledger.at = isoTime(sinceMs + (0.99 * PAST_MS * number) / finished);
    for (const events of own) ledger.commit(...events.map(renamed));
  }
  ledger.flush();
}
