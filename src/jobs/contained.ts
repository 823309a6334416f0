import type { RunFolder } from "../adapters/processes/run-folder.js";
import type { RunState } from "../commands/runs.js";
import { isOver } from "../commands/runs.js";
import { pause } from "../common/clock.js";
import type { JobOutcome, JobStarted } from "../events/job.js";
import type { Run } from "../runs/run.js";
import { Container } from "../runtimes/containers/engine.js";
import { removeRedirects } from "../runtimes/containers/redirects.js";
import type { FleetStore } from "../state/fleet-store.js";
import { inheritLease } from "./leases.js";
import { keepLeftover } from "./leftovers.js";

const POLL_MS = 200;
/** `docker run` and `podman run` exit with this status when the engine itself fails. */
const ENGINE_FAULT = 125;
const UNREACHABLE = "Its container engine does not answer, so its outcome is unknown";

/** A job's container. It is no child of the engine's client, and can outlive it. */
export class Contained {
  readonly #container: Container;
  readonly #folder: RunFolder;
  #lease: Promise<JobStarted["lease"]> | undefined;
  #outcomeOverride: Pick<JobOutcome, "reason" | "error"> | undefined;
  #wasStopped = false;

  constructor(
    private readonly store: FleetStore,
    private readonly start: JobStarted,
    identity: NonNullable<JobStarted["container"]>,
  ) {
    this.#folder = store.folderOf(start.jobId);
    this.#container = new Container(store.host.disk, this.#folder, identity);
  }

  /** The job's run state. Once the engine's client has exited, this asks the engine. */
  async inspect(run: Run): Promise<RunState> {
    const seen = run.inspect();
    const { exit } = seen;
    if (!isOver(seen) || exit?.ran === false) return seen;
    const code = exit?.code;
    const state = await this.#container.inspect();
    if (state.status === "exited") {
      if (state.code === code) return seen;
      await this.#container.recoverOutput();
      this.#folder.writeExit(state.code, this.#wasStopped);
      return run.inspect();
    }
    if (state.status !== "running") {
      const isSilent = !this.store.host.disk.stat(this.#folder.stdout)?.size;
      const wasRefused = state.status === "absent" && isSilent && code === ENGINE_FAULT;
      if (wasRefused || (code && code < 128 && !this.#container.wasCreated)) {
        this.#outcomeOverride = { reason: "not_started", error: "The container engine could not run it" };
      } else if (state.status === "unreachable" && code !== 0) {
        if (!this.#wasStopped) return { state: "running" };
        this.#outcomeOverride = { reason: "lost", error: UNREACHABLE };
      }
      return seen;
    }
    // The status on disk is the client's, and must not be taken for the job's.
    if (code !== undefined) this.#folder.reserveExit();
    this.#lease ??= inheritLease(this.store, this.start.lease);
    if (this.#wasStopped) await this.#container.signal("KILL");
    return { state: "running" };
  }

  /** Call this after stopping the engine's client, which forwards SIGTERM to the container but not SIGKILL. */
  async stop(graceLeftMs: () => number): Promise<"graceful" | "forced"> {
    this.#wasStopped = true;
    for (let isFirst = true; (await this.#container.inspect()).status === "running"; isFirst = false) {
      if (graceLeftMs() <= 0) {
        await this.#container.signal("KILL");
        return "forced";
      }
      if (isFirst) await this.#container.signal("TERM");
      await pause(this.store.host.clock, POLL_MS);
    }
    return "graceful";
  }

  async finish(outcome: JobOutcome): Promise<JobOutcome> {
    if (this.#container.wasCreated && !(await this.#container.remove())) keepLeftover(this.store, this.start.jobId);
    const redirects = removeRedirects(this.store.host.disk, this.#folder);
    await this.store.claims.giveUp(await this.#lease);
    if (redirects.length === 0) return { ...outcome, ...this.#outcomeOverride };
    const error = `It made ${redirects.join(" and ")}, which would give git another config and other hooks. That was removed`;
    return { ...outcome, reason: outcome.reason === "success" ? "error" : outcome.reason, error };
  }
}
