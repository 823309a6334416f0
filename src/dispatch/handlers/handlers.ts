import type { Standby } from "../../adapters/processes/detached-watcher.js";
import { calendarAt } from "../../commands/freeze.js";
import type { ClaimedSubmission } from "../../commands/handlers.js";
import {
  claimHandler,
  doubtCallbacks,
  endHandler,
  isRunning,
  mayClaim,
  overrunHandler,
  refuseHandler,
} from "../../commands/handlers.js";
import { nextRunAction } from "../../commands/runs.js";
import { RunStartError } from "../../errors/runs.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import { entryIn } from "../../projections/entry.js";
import { executingHop, type Submission } from "../../projections/submission.js";
import { countdown } from "../../runs/countdown.js";
import { type StartedRun, startRun } from "../../runs/runner.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Dispatch } from "../dispatch.js";
import type { Admission, HandlerLease } from "./admission.js";
import { forgetEnvironment, submittersEnvironment } from "./environment.js";
import { invocationOf, whyNotRunnable } from "./invocation.js";
import { GRACE_MS, loggedTo, newRun, observedEnd, runOf } from "./runs.js";

/**
 * After this long, a handler's standby watcher is started even though its caller is alive, since the caller may get
 * suspended.
 */
const STANDBY_MS = 200;

/** Starts handlers and records their ends. Every step is safe for any number of processes to take at once. */
export class Handlers {
  /**
   * Each handler that this process starts has a standby watcher, which enforces its timeout and records its result if
   * this process dies.
   */
  readonly #standbys = new Map<string, { watcher: Standby; since: number }>();
  /** By event id, for each handler that is running. */
  readonly #watches = new Map<string, { timeLeftMs(): number; wasTerminated: boolean }>();

  constructor(
    private readonly dispatch: Dispatch,
    private readonly admission: Admission,
    private readonly inBackground: (work: Promise<unknown>) => void,
    private readonly onExit: () => void,
  ) {}

  /** True if anything was recorded. */
  async advance(): Promise<boolean> {
    const { dispatch } = this;
    const { processes, clock } = dispatch.host;
    let hasRecorded = await dispatch.commitIfAny((state) =>
      doubtCallbacks(state, (callback) => processes.liveness(callback) === "dead"),
    );
    for (const submission of [...dispatch.ledger.read().unfinished.values()]) {
      if (isRunning(submission)) hasRecorded = (await this.#watch(submission)) || hasRecorded;
      else if (mayClaim(submission, processes.self)) hasRecorded = (await this.#start(submission)) || hasRecorded;
    }
    const { unfinished } = dispatch.ledger.read();
    for (const eventId of this.#watches.keys()) if (!isRunning(unfinished.get(eventId))) this.#watches.delete(eventId);
    this.handOver(clock.monotonic() - STANDBY_MS);
    return hasRecorded;
  }

  /** Starts the standby watcher of each handler that began by `startedBy`, and dismisses those of handlers that have ended. */
  handOver(startedBy = Number.POSITIVE_INFINITY): void {
    for (const [eventId, { watcher, since }] of this.#standbys) {
      if (!isRunning(this.dispatch.ledger.read().unfinished.get(eventId))) watcher.dismiss();
      else if (since <= startedBy) watcher.release();
      else continue;
      this.#standbys.delete(eventId);
    }
  }

  /** Its lease is taken and its claim committed while it waits at the gate. True if anything was recorded. */
  async #start(submission: Submission): Promise<boolean> {
    const { dispatch, admission } = this;
    const { processes, clock, disk } = dispatch.host;
    const { eventId, payload } = submission;
    if (!(await admission.isClear(submission))) return false;
    const run = newRun("handler", dispatch.registry.paths.state);
    const inherited = executingHop(submission)?.process ? dispatch.env : submittersEnvironment(dispatch, eventId);
    const request = invocationOf(dispatch, submission, payload.definition.entrypoint, run.runId, inherited);
    const isLate =
      payload.definition.same_day && calendarAt(clock.now(), payload.trigger_timezone).date !== payload.trigger_date;
    const refusal = isLate ? `it was for ${payload.trigger_date} only` : whyNotRunnable(dispatch, request);
    if (refusal) {
      const isRefused = await dispatch.commit((state) => refuseHandler(state, eventId, refusal, processes.self));
      if (isRefused) forgetEnvironment(dispatch, eventId);
      return isRefused;
    }

    let lease: HandlerLease;
    const record = async (process: ProcessIdentity) => {
      this.#standbys.set(eventId, { watcher: await dispatch.spawnWatcher("event", eventId), since: clock.monotonic() });
      const admitted = await admission.admit(submission, { ...run, process });
      if (!admitted) return false;
      lease = admitted.lease;
      const claim = { type: "handler.claimed", eventId, ...run, process, lease } as const;
      return dispatch.commit((state) => claimHandler(state, claim, processes.self));
    };
    const abandon = () => {
      bestEffort(() => disk.remove(run.folder));
      this.#standbys.get(eventId)?.watcher.dismiss();
      this.#standbys.delete(eventId);
    };
    let started: StartedRun | undefined;
    try {
      started = await startRun(dispatch.host, loggedTo(dispatch, run.folder, request), { record, abandon }).catch(
        RunStartError.explain(`The handler of event ${eventId}`),
      );
    } finally {
      if (!started) await admission.claims.giveUp(lease);
    }
    if (!started) return false;
    forgetEnvironment(dispatch, eventId);
    void started.exited.then(this.onExit);
    return true;
  }

  /** Records the end of a running handler, or enforces its timeout. True if anything was recorded. */
  async #watch(submission: ClaimedSubmission): Promise<boolean> {
    const { dispatch } = this;
    const { eventId, claim, payload, hasOverrun } = submission;
    const watch = entryIn(this.#watches, eventId, () => ({
      timeLeftMs: countdown(dispatch.host.clock, claim.at, payload.definition.timeout_seconds * 1000),
      wasTerminated: false,
    }));
    const run = runOf(dispatch, claim);
    const view = { ...run.view(watch.timeLeftMs()), wasTerminated: watch.wasTerminated };
    const end = observedEnd(dispatch, submission, view);
    if (end) {
      // First, so that whoever sees the event ended finds its workspace free.
      await this.admission.claims.giveUp(claim.lease);
      // Checked again under the lock: another process may have stopped it for its timeout since the ledger was read.
      return dispatch.commit((state) =>
        state.unfinished.get(eventId)?.hasOverrun === hasOverrun ? endHandler(state, eventId, end.outcome) : [],
      );
    }
    const { action } = nextRunAction(view, hasOverrun ?? false);
    if (action === "stop") return dispatch.commit((state) => overrunHandler(state, eventId));
    if (action === "terminate") {
      watch.wasTerminated = true;
      this.inBackground(run.terminate(() => GRACE_MS));
    }
    return false;
  }
}
