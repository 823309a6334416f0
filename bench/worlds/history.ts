import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { configureFleet, type FleetOutline } from "../../src/commands/configure.js";
import { isoTime } from "../../src/events/commit.js";
import type { FleetEvent } from "../../src/events/fleet.js";
import type { JobEnded, JobStarted } from "../../src/events/job.js";
import { fleetProjection } from "../../src/projections/fleet.js";
import { Dice } from "./dice.js";
import { HOUR_MS, SeededLedger } from "./seeded-ledger.js";
import { turn } from "./transcripts.js";

export const PAST_MS = 90 * 86_400_000;
const MOST_JOBS_AT_ONCE = 4;
/** Jobs of the last part of the past still have their output, as under `retention`. */
const KEPT_SHARE = 0.02;
const BLOCK_BYTES = 1_000_000;

/** Multiples of the golden ratio fall all over the past, forward and back, and never twice in one place. */
export function* pastMoments(): Generator<number, never> {
  for (let move = 1; ; move++) yield Date.now() - (((move * (1 + Math.sqrt(5))) / 2) % 1) * PAST_MS;
}

/** Writes a fleet's past: overlapping jobs by schedule and by hand, with usage, failures, skips and work items. */
export class History {
  readonly #ledger: SeededLedger<FleetEvent>;
  readonly #dice = new Dice("history");
  readonly #schedules: { agent: string; schedule: string }[];
  readonly #running: JobStarted[] = [];
  #jobs = 0;
  #keepsOutput = false;

  constructor(
    private readonly stateDir: string,
    private readonly outline: FleetOutline,
  ) {
    this.#ledger = new SeededLedger(stateDir);
    this.#schedules = [...outline.agents].flatMap(([agent, { schedules }]) =>
      schedules.map(({ name }) => ({ agent, schedule: name })),
    );
    this.#ledger.at = isoTime(Date.now() - PAST_MS);
    const configured = configureFleet(fleetProjection.initial(), outline);
    while (configured.length > 0) this.#ledger.commit(...configured.splice(0, 1000));
  }

  /** Spreads so many events over the time until an hour ago. */
  addEvents(count: number): void {
    const [dice, ledger] = [this.#dice, this.#ledger];
    for (const share of ledger.spread(count)) {
      this.#keepsOutput = share > 1 - KEPT_SHARE;
      const about = dice.pick(this.#schedules);
      if (dice.chance(0.03))
        ledger.commit({ type: "schedule.skipped", ...about, dueAt: ledger.at, reason: "max_concurrent" });
      this.#running.push(this.#start(about.agent, dice.chance(0.9) ? about.schedule : undefined));
      while (this.#running.length > dice.below(MOST_JOBS_AT_ONCE)) {
        for (const job of this.#running.splice(dice.below(this.#running.length), 1)) this.#end(job);
      }
    }
    for (const job of this.#running.splice(0)) this.#end(job);
    ledger.at = isoTime(Date.now() - HOUR_MS);
    ledger.flush();
  }

  /** After this, nothing is due. */
  runEverySchedule(): void {
    this.#keepsOutput = false;
    for (const { agent, schedule } of this.#schedules) this.#end(this.#start(agent, schedule));
    this.#ledger.flush();
  }

  /** Gives the id of a job that printed so much. */
  addJob(agent: string, outputBytes: number, schedule?: string): string {
    const job = this.#start(agent, schedule);
    this.#end(job, outputBytes);
    this.#ledger.flush();
    return job.jobId;
  }

  #start(agent: string, schedule: string | undefined): JobStarted {
    const [dice, { at, commit, process }] = [this.#dice, this.#ledger];
    const jobId = `job-${at.slice(0, 10)}-${(this.#jobs++).toString(36).padStart(6, "0")}`;
    const about = { jobId, agent, cwd: this.outline.agents.get(agent)?.workingDirectory ?? join(this.stateDir, "..") };
    const runtime = this.outline.agents.get(agent)?.runtime ?? "cli";
    const item = dice.chance(0.05) ? { id: `ticket-${this.#jobs}`, title: dice.text(40) } : undefined;
    const started: JobStarted = {
      type: "job.started",
      ...about,
      trigger: schedule ? "schedule" : "manual",
      schedule,
      runtime,
      prompt: dice.text(120),
      workItems: item && [item],
      timeoutMs: 2_700_000,
      session: runtime === "command" ? undefined : { id: dice.uuid() },
      process,
      watcher: process,
    };
    commit(
      ...(schedule ? [{ type: "schedule.fired", agent, schedule, jobId, dueAt: at, missed: 0 } as const] : []),
      started,
      ...(item ? [{ type: "item.claimed", ...about, itemId: item.id } as const] : []),
    );
    return started;
  }

  #end(start: JobStarted, outputBytes = this.#keepsOutput ? this.#dice.around(5000) : 0): void {
    const [dice, { at, commit }, { jobId, agent, cwd, session }] = [this.#dice, this.#ledger, start];
    const tokens = {
      input: dice.around(9000),
      output: dice.around(2000),
      cacheRead: dice.around(200_000),
      cacheWrite: 0,
    };
    const outcome: Pick<JobEnded, "status" | "reason" | "exitCode" | "error"> = dice.chance(0.04)
      ? { status: "failed", reason: "error", exitCode: 1, error: "It exited with status 1" }
      : { status: "completed", reason: "success", exitCode: 0 };
    const usage = session && {
      models: { "claude-sonnet": tokens },
      costUsd: dice.around(2000) / 1e5,
      turns: dice.around(9),
    };
    commit({ type: "job.ended", jobId, agent, cwd, ...outcome, endedAt: at, sessionId: session?.id, usage });
    if (outputBytes > 0) this.#writeOutput(start, outputBytes);
  }

  #writeOutput({ jobId, runtime }: JobStarted, bytes: number): void {
    const [dice, folder] = [this.#dice, join(this.stateDir, "jobs", jobId)];
    const asLines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
    let text = "";
    while (text.length < Math.min(bytes, BLOCK_BYTES))
      text += runtime === "command" ? `${dice.text(300)}\n` : asLines(turn(dice));
    const block = Buffer.from(text);
    mkdirSync(folder, { recursive: true });
    for (let written = 0; written < bytes; written += block.length) appendFileSync(join(folder, "stdout"), block);
    if (runtime !== "command")
      appendFileSync(join(folder, "stdout"), asLines([{ type: "result", subtype: "success", result: "Done." }]));
  }
}
