import type { Standby } from "../../adapters/processes/detached-watcher.js";
import { calendarAt } from "../../commands/freeze.js";
import type { ClaimedDelivery } from "../../commands/handlers.js";
import {
  claimHandler,
  doubtCallbacks,
  endHandler,
  isRunning,
  mayClaim,
  overrunHandler,
  refuseHandler,
} from "../../commands/handlers.js";
import { CommitOutcomeUnknownError } from "../../errors/ledger.js";
import { type Delivery, executingHop } from "../../projections/delivery.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Dispatch } from "../dispatch.js";
import type { Admission } from "./admission.js";
import { forgetEnvironment, submittersEnvironment } from "./environment.js";
import { invocationOf, obstacleTo } from "./invocation.js";
import { GRACE_MS, newRunId, runOf, seenEnd, spawnHeld } from "./runs.js";

/** The watcher of a handler that runs longer is started even while its caller lives, which may get suspended. */
const STANDBY_MS = 200;

/** Starts handlers and records their ends. Every step is safe for any number of processes to take at once. */
export class Handlers {
  /** Each that this process starts has a watcher standing by, so that its timeout and result do not rest on this one. */
  readonly #standbys = new Map<string, { watcher: Standby; since: number }>();
  readonly #stopping = new Set<string>();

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
    let hasMoved = await dispatch.commitIfAny((state) =>
      doubtCallbacks(state, (callback) => processes.liveness(callback) === "dead"),
    );
    for (const delivery of [...dispatch.ledger.read().deliveries.values()]) {
      if (isRunning(delivery)) hasMoved = (await this.#settle(delivery)) || hasMoved;
      else if (mayClaim(delivery, processes.self)) hasMoved = (await this.#start(delivery)) || hasMoved;
    }
    this.handOver(clock.monotonic() - STANDBY_MS);
    return hasMoved;
  }

  /** Leaves each handler that was started by then to its watcher, and dismisses the watchers of those that have ended. */
  handOver(startedBy = Number.POSITIVE_INFINITY): void {
    for (const [eventId, { watcher, since }] of this.#standbys) {
      if (!isRunning(this.dispatch.ledger.read().deliveries.get(eventId))) watcher.dismiss();
      else if (since <= startedBy) watcher.release();
      else continue;
      this.#standbys.delete(eventId);
    }
  }

  /** Check all that can be checked, spawn it behind a gate, take its lease, commit the claim, open the gate. */
  async #start(delivery: Delivery): Promise<boolean> {
    const { dispatch, admission } = this;
    const { processes, clock, disk } = dispatch.host;
    const { eventId, payload } = delivery;
    if (!(await admission.isClear(delivery))) return false;
    const runId = newRunId("handler");
    const inherited = executingHop(delivery)?.process ? dispatch.env : submittersEnvironment(dispatch, eventId);
    const request = invocationOf(dispatch, delivery, payload.definition.entrypoint, runId, inherited);
    const isLate =
      payload.definition.same_day && calendarAt(clock.now(), payload.trigger_timezone).date !== payload.trigger_date;
    const obstacle = isLate ? `it was for ${payload.trigger_date} only` : obstacleTo(dispatch, request);
    if (obstacle) {
      const isRefused = await dispatch.commit((state) => refuseHandler(state, eventId, obstacle, processes.self));
      if (isRefused) forgetEnvironment(dispatch, eventId);
      return isRefused;
    }

    const { gate, handle } = await spawnHeld(dispatch, dispatch.registry.paths.state, runId, request);
    let admitted: Awaited<ReturnType<Admission["admit"]>>;
    let standing: "refused" | "claimed" | "unknown" = "refused";
    try {
      this.#standbys.set(eventId, { watcher: await dispatch.spawnWatcher("event", eventId), since: clock.monotonic() });
      admitted = await admission.admit(delivery, handle);
      const claim = { type: "handler.claimed", eventId, ...handle, lease: admitted?.lease } as const;
      if (admitted && (await dispatch.commit((state) => claimHandler(state, claim, processes.self))))
        standing = "claimed";
    } catch (error) {
      // If the claim did land, the wrapper's exit file must be there to say that nothing ran.
      if (error instanceof CommitOutcomeUnknownError) standing = "unknown";
      throw error;
    } finally {
      if (standing === "refused") {
        bestEffort(() => disk.remove(handle.folder));
        this.#standbys.get(eventId)?.watcher.dismiss();
        this.#standbys.delete(eventId);
      }
      if (standing === "claimed") gate.open();
      else gate.close();
      if (standing !== "claimed") await admission.claims.giveUp(admitted?.lease);
    }
    if (standing !== "claimed") return false;
    forgetEnvironment(dispatch, eventId);
    void gate.exited.then(this.onExit);
    return true;
  }

  async #settle(delivery: ClaimedDelivery): Promise<boolean> {
    const { dispatch } = this;
    const { eventId, claim, payload } = delivery;
    const end = seenEnd(dispatch, delivery);
    if (end) {
      // First, so that whoever sees the event ended finds its workspace free.
      await this.admission.claims.giveUp(claim.lease);
      // Looked at again under the lock: a rival may have stopped it for its timeout since the ledger was read.
      return dispatch.commit((state) =>
        state.deliveries.get(eventId)?.hasOverrun === delivery.hasOverrun
          ? endHandler(state, eventId, end.outcome)
          : [],
      );
    }
    if (!delivery.hasOverrun) {
      const isOverdue = dispatch.host.clock.now() >= Date.parse(claim.at) + payload.definition.timeout_seconds * 1000;
      return isOverdue && dispatch.commit((state) => overrunHandler(state, eventId));
    }
    if (!this.#stopping.has(eventId)) {
      this.#stopping.add(eventId);
      this.inBackground(runOf(dispatch, claim).terminate(() => GRACE_MS));
    }
    return false;
  }
}
