import { ended } from "../commands/endings.js";
import { pause } from "../common/clock.js";
import type { LoadedFleet } from "../config/types.js";
import { listSome } from "../errors/list-some.js";
import type { FleetEvent } from "../events/fleet.js";
import { CAPABILITIES, DEFAULT_RUNTIME } from "../events/runtime.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { FleetStore } from "../state/fleet-store.js";
import { recordedJob } from "../state/job-history.js";
import { sessionFacts } from "../state/session-facts.js";
import { bestEffort } from "../store/cache-file.js";
import { withFile } from "../store/disk.js";
import { differencesFor } from "./differences.js";
import type { HerdctlJob } from "./herdctl-job.js";
import { HerdctlState } from "./herdctl-state.js";
import { refuseIfHerdctlRuns, type Source } from "./sources.js";

// Commits are kept small, since finding one job means reading its whole commit.
const JOBS_PER_COMMIT = 25;
const NAMES_PER_COMMIT = 200;
const PROGRESS_EVERY = 2500;

/** Imports a herdctl state directory. Each commit checks the ledger first, so it can resume or run twice at once. */
export class Import {
  readonly #herdctl: HerdctlState;

  constructor(
    private readonly store: FleetStore,
    private readonly loaded: LoadedFleet,
    private readonly source: Source,
    private readonly tell: (message: string) => void,
  ) {
    this.#herdctl = new HerdctlState(store.host.disk, source.path);
  }

  async run(env: NodeJS.ProcessEnv): Promise<void> {
    const { store, source, tell } = this;
    if (source.progress === "new" && !this.#belongsToFleet()) return;
    refuseIfHerdctlRuns(store, source);
    const schedules = this.#herdctl.schedules();
    store.prepare();
    tell(
      `${source.progress === "interrupted" ? "Going on with" : "Taking in"} herdctl's state from ${source.path}. Its files stay as they are.`,
    );
    // Schedules go in the first commit, so that a crash cannot lose the fact that one is disabled.
    await this.#commit((state) =>
      this.#progress(state)
        ? []
        : [{ type: "import.started", source: source.name, digest: source.digest }, ...schedules],
    );

    const jobs = await this.#readJobs();

    for (let done = 0; done < jobs.length; done += JOBS_PER_COMMIT) {
      if (done > 0 && done % PROGRESS_EVERY === 0) tell(`Took in ${done} of ${jobs.length} jobs`);
      await this.#importJobs(jobs.slice(done, done + JOBS_PER_COMMIT));
    }
    const names = this.#herdctl.sessionNames();
    for (let done = 0; done < names.length; done += NAMES_PER_COMMIT) {
      const batch = names.slice(done, done + NAMES_PER_COMMIT);
      await this.#commit(() => batch.filter(({ sessionId }) => sessionFacts(store, sessionId).name === undefined));
    }

    const { unreadable } = this.#herdctl;
    const completed: FleetEvent = {
      type: "import.completed",
      source: source.name,
      jobs: jobs.length,
      unreadable: unreadable.length,
    };
    await this.#commit(() => [...lastScheduledRuns(jobs), completed]);
    const disabled = schedules
      .filter((schedule) => schedule.disabled)
      .map(({ agent, schedule }) => `${agent}/${schedule}`);
    tell(
      `Took in herdctl's state. Jobs: ${jobs.length}. Session names: ${names.length}. Still disabled: ${listSome(disabled)}.`,
    );
    if (unreadable.length > 0) tell(`Left out, as they cannot be read: ${listSome(unreadable)}`);
    const differences = differencesFor(this.loaded.config, env, this.#herdctl.wakes());
    tell(["What now behaves differently:", ...differences].join("\n  - "));
  }

  /** A folder above this one, or the one that a command happens to be run in, may hold the state of some other fleet. */
  #belongsToFleet(): boolean {
    if (this.source.name === ".") return true;
    // Use a separate reader, so that an unreadable file is not listed twice.
    const herdctl = new HerdctlState(this.store.host.disk, this.source.path);
    const isOurs = (agent: string | undefined) => agent !== undefined && this.loaded.agents.has(agent);
    const recentJobs = herdctl.jobFiles().sort().slice(-JOBS_PER_COMMIT);
    return recentJobs.some((file) => isOurs(herdctl.job(file)?.start.agent)) || herdctl.agentNames().some(isOurs);
  }

  async #readJobs(): Promise<HerdctlJob[]> {
    const files = this.#herdctl.jobFiles();
    const jobs: HerdctlJob[] = [];
    for (const [index, file] of files.entries()) {
      const job = this.#herdctl.job(file);
      if (job) jobs.push(job);
      if ((index + 1) % PROGRESS_EVERY > 0) continue;
      this.tell(`Read ${index + 1} of ${files.length} job files`);
      await pause(this.store.host.clock);
    }
    // Job ids do not sort by time within a day.
    return jobs.sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
  }

  async #importJobs(batch: HerdctlJob[]): Promise<void> {
    const { store, loaded } = this;
    const isMissing = ({ start }: HerdctlJob) => !recordedJob(store, start.jobId);
    const missing = batch.filter(isMissing);
    if (missing.length === 0) return;
    for (const job of missing) this.#copyFiles(job);
    const eventsOf = ({ start, startedAt, outcome, prompt }: HerdctlJob, nth: number): FleetEvent[] => {
      const agent = loaded.agents.get(start.agent)?.config;
      // herdctl ran only Claude Code, whatever the agent's runtime is now.
      const runtime = agent && CAPABILITIES[agent.runtime].listsSessions ? agent.runtime : DEFAULT_RUNTIME;
      const facts = {
        runtime,
        promptInFolderOf: prompt ? start.jobId : undefined,
        cwd: agent?.working_directory ?? "",
      };
      const watcher = store.host.processes.self;
      return [
        { type: "job.started", ...start, ...facts, imported: { startedAt, nth }, watcher },
        ended({ ...start, ...facts }, outcome),
      ];
    };
    await this.#commit(() => missing.filter(isMissing).flatMap(eventsOf));
  }

  /** Copied, so that herdctl's directory can be deleted afterwards. */
  #copyFiles({ start, summary, outcome, prompt }: HerdctlJob): void {
    const { disk } = this.store.host;
    const original = this.#herdctl.outputOf(start.jobId);
    const hasOutput = bestEffort(() => withFile(disk, original, (file) => file.info().isFile));
    if (!hasOutput && bestEffort(() => disk.stat(original))) this.#herdctl.unreadable.push(original);
    if (!hasOutput && !summary && !prompt) return;
    const folder = this.store.folderOf(start.jobId);
    disk.makeDirectory(folder.path);
    if (prompt) disk.writeFile(folder.prompt, prompt);
    if (hasOutput) disk.copyFile(original, folder.stdout);
    else if (summary)
      disk.writeFile(
        folder.stdout,
        `${JSON.stringify({ type: "assistant", content: summary, timestamp: outcome.endedAt })}\n`,
      );
  }

  /** Commits nothing once another process has completed the import. */
  async #commit(decide: (state: FleetState) => FleetEvent[]): Promise<void> {
    await this.store.ledger.commit((state) => (this.#progress(state)?.isComplete ? [] : decide(state)));
  }

  #progress({ imports }: FleetState) {
    return imports?.find(({ source, digest }) => source === this.source.name && digest === this.source.digest);
  }
}

/** herdctl can die between starting a job and noting the run in its state file. */
function lastScheduledRuns(jobs: HerdctlJob[]): FleetEvent[] {
  const runs = new Map<string, FleetEvent>();
  for (const { start, startedAt, outcome } of jobs) {
    const { agent, schedule, trigger } = start;
    if (trigger !== "schedule" || schedule === undefined) continue;
    const run = { agent, schedule, disabled: false, lastRunAt: startedAt, lastError: outcome.error };
    runs.set(`${agent}/${schedule}`, { type: "schedule.imported", ...run });
  }
  return [...runs.values()];
}
