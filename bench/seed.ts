import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transcriptFolder } from "../src/adapters/transcripts/location.js";
import type { ClaimsEvent } from "../src/events/claims.js";
import { isoTime } from "../src/events/commit.js";
import type { FleetEvent } from "../src/events/fleet.js";
import { SeededLedger } from "./seeded-ledger.js";

/** A fleet of agent files like those people write, each with one schedule, and one agent that exits at once. */
export function writeFleet(directory: string, agents: number): void {
  mkdirSync(join(directory, "agents"), { recursive: true });
  const entries = Array.from({ length: agents - 1 }, (_, index) => {
    const timing = index % 2 ? `interval: ${12 + (index % 12)}h` : `cron: "${index % 60} ${index % 24} 1 * *"`;
    const text = [
      `name: agent-${index}`,
      `description: Looks after service number ${index}`,
      "max_turns: 20",
      "allowed_tools:\n  - Read\n  - Edit",
      `schedules:\n  check:\n    ${timing}\n    prompt: Check service ${index} and fix what is broken.\n`,
    ];
    writeFileSync(join(directory, `agents/agent-${index}.yaml`), text.join("\n"));
    return `  - path: agents/agent-${index}.yaml\n`;
  });
  const instant = "  - name: instant\n    command: [/usr/bin/true]\n    schedules: {check: {cron: '@yearly'}}\n";
  writeFileSync(join(directory, "herdctl.yaml"), `defaults:\n  model: sonnet\nagents:\n${entries.join("")}${instant}`);
}

/** Transcripts of about 30 KB for the fleet's inline agent: a few turns, with tool calls and other line types. */
export function writeTranscripts(fleet: string, home: string, count: number): void {
  const folder = transcriptFolder(fleet, { HOME: home });
  mkdirSync(folder, { recursive: true });
  for (let session = 0; session < count; session++) {
    const text = (words: number) => `Line ${session} of "source".\n`.repeat(words);
    const turns = Array.from({ length: 6 }, (_, turn) => {
      const reply = (block: object) => ({
        type: "assistant",
        message: { id: `msg_${turn}`, content: [block], usage: { input_tokens: 900 } },
      });
      return [
        { type: "user", message: { role: "user", content: text(8) } },
        { type: "attachment", attachment: { content: text(50) } },
        reply({ type: "text", text: text(20) }),
        reply({ type: "tool_use", name: "Read", input: { file_path: "/srv/service/main.ts" } }),
        { type: "user", message: { role: "user", content: [{ type: "tool_result", content: text(80) }] } },
      ];
    });
    const common = { cwd: fleet, sessionId: randomUUID(), timestamp: isoTime(0), isSidechain: false };
    const lines = turns.flat().map((record) => `${JSON.stringify({ ...common, uuid: randomUUID(), ...record })}\n`);
    writeFileSync(join(folder, `${common.sessionId}.jsonl`), lines.join(""));
  }
}

/** Appends the history of scheduled jobs that have ended, three events each. */
export class History {
  readonly #ledger: SeededLedger<FleetEvent>;
  #jobs = 0;

  constructor(
    private readonly stateDir: string,
    private readonly agents: number,
  ) {
    this.#ledger = new SeededLedger(stateDir);
  }

  add(atMs: number, events: FleetEvent[]): this {
    this.#ledger.at = isoTime(atMs);
    this.#ledger.commit(...events);
    return this;
  }

  /** Each comes `apartMs` after the one before. */
  addJobs(count: number, apartMs = 0): this {
    const { process, commit } = this.#ledger;
    for (let left = count; left > 0; left--) {
      const at = isoTime(Date.parse(this.#ledger.at) + apartMs);
      this.#ledger.at = at;
      const number = this.#jobs++;
      const jobId = `job-${at.slice(0, 10)}-${number.toString(36).padStart(6, "0")}`;
      const about = { jobId, agent: `agent-${number % (this.agents - 1)}`, cwd: `/srv/service-${number % 40}` };
      const facts = {
        schedule: "check",
        runtime: "sdk",
        prompt: "Check the service and fix what is broken.",
      } as const;
      commit(
        { type: "schedule.fired", ...about, schedule: "check", dueAt: at, missed: 0 },
        {
          type: "job.started",
          ...about,
          ...facts,
          trigger: "schedule",
          session: { id: randomUUID() },
          process,
          watcher: process,
        },
      );
      const outcome =
        number % 50
          ? ({ status: "completed", reason: "success" } as const)
          : ({ status: "failed", reason: "error" } as const);
      commit({ type: "job.ended", ...about, ...outcome, endedAt: at, exitCode: 0 });
      if (left <= 25) this.#writeOutput(jobId);
    }
    this.#ledger.flush();
    return this;
  }

  #writeOutput(jobId: string): void {
    const folder = join(this.stateDir, "jobs", jobId);
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, "stdout"),
      `${JSON.stringify({ type: "assistant", message: { content: [{ type: "text", text: "Checked." }] } })}\n`.repeat(
        20,
      ),
    );
  }
}

/** Leases that were claimed and released, two events each. */
export function addLeases({ at, commit, flush }: SeededLedger<ClaimsEvent>, count: number): void {
  for (let number = 0; number < count; number++) {
    const [leaseId, path, owner] = [
      `lease-${randomUUID().slice(-12)}`,
      `/srv/service-${number % 500}`,
      `owner-${number % 7}`,
    ];
    commit({
      type: "lease.claimed",
      leaseId,
      workspace: { path, isRepository: true },
      owner,
      party: owner,
      expiresAt: at,
    });
    commit({ type: "lease.released", leaseId, path, owner, reason: "released" });
  }
  flush();
}
