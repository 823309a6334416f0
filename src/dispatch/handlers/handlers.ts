import { calendarAt } from "../../commands/freeze.js";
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
import { basicEnvironment, invocationOf, obstacleTo } from "./invocation.js";
import { GRACE_MS, newRunId, runOf, seenEnd, spawnHeld } from "./runs.js";

/** A handler that runs longer gets a detached watcher, so that its timeout and its result do not rest on its caller. */
const UNWATCHED_MS = 200;

/** Starts handlers and records their ends. Every step is safe for any number of processes to take at once. */
export class Handlers {
  /** When each that this process started did so, until it has a watcher. */
  readonly #unwatched = new Map<string, number>();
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
    let hasMoved = await dispatch.commitIfDue((state) =>
      doubtCallbacks(state, (callback) => processes.liveness(callback) === "dead"),
    );
    for (const delivery of [...dispatch.ledger.read().deliveries.values()]) {
      if (isRunning(delivery)) hasMoved = (await this.#settle(delivery)) || hasMoved;
      else if (mayClaim(delivery, processes.self)) hasMoved = (await this.#start(delivery)) || hasMoved;
    }
    await this.handOver(clock.monotonic() - UNWATCHED_MS);
    return hasMoved;
  }

  async handOver(startedBy = Number.POSITIVE_INFINITY): Promise<void> {
    const { host, source, stateDir, ledger } = this.dispatch;
    for (const [eventId, startedAt] of this.#unwatched) {
      if (startedAt > startedBy) continue;
      this.#unwatched.delete(eventId);
      if (!isRunning(ledger.read().deliveries.get(eventId))) continue;
      (await host.spawnWatcher("handler", source.home, source.configPath, stateDir, eventId)).release();
    }
  }

  /** Check all that can be checked, spawn it behind a gate, take its lease, commit the claim, open the gate. */
  async #start(delivery: Delivery): Promise<boolean> {
    const { dispatch, admission } = this;
    const { processes, clock, disk } = dispatch.host;
    const { eventId, payload } = delivery;
    if (!(await admission.isClear(delivery))) return false;
    const runId = newRunId("handler");
    const inherited = executingHop(delivery)?.process ? dispatch.env : basicEnvironment(dispatch.env);
    const request = invocationOf(dispatch, delivery, payload.definition.entrypoint, runId, inherited);
    const isLate =
      payload.definition.same_day && calendarAt(clock.now(), payload.trigger_timezone).date !== payload.trigger_date;
    const obstacle = isLate ? `it was for ${payload.trigger_date} only` : obstacleTo(dispatch, request);
    if (obstacle) return dispatch.commit((state) => refuseHandler(state, eventId, obstacle, processes.self));

    const { gate, handle } = await spawnHeld(dispatch, dispatch.registry.paths.state, runId, request);
    let lease: Awaited<ReturnType<Admission["takeLease"]>>;
    let standing: "refused" | "claimed" | "unknown" = "refused";
    try {
      lease = await admission.takeLease(delivery, handle);
      const claim = { type: "handler.claimed", eventId, ...handle, lease: lease?.value } as const;
      if (lease && (await dispatch.commit((state) => claimHandler(state, claim, processes.self)))) standing = "claimed";
    } catch (error) {
      // If the claim did land, the wrapper's exit file must be there to say that nothing ran.
      if (error instanceof CommitOutcomeUnknownError) standing = "unknown";
      throw error;
    } finally {
      if (standing === "refused") bestEffort(() => disk.remove(handle.folder));
      if (standing === "claimed") gate.open();
      else gate.close();
      if (standing !== "claimed") await admission.giveUp(lease?.value);
    }
    if (standing !== "claimed") return false;
    this.#unwatched.set(eventId, clock.monotonic());
    void gate.exited.then(this.onExit);
    return true;
  }

  async #settle(delivery: Delivery & Required<Pick<Delivery, "claim">>): Promise<boolean> {
    const { dispatch } = this;
    const { eventId, claim, payload } = delivery;
    const end = seenEnd(dispatch, delivery);
    if (end) {
      // First, so that whoever sees the event ended finds its workspace free.
      await this.admission.giveUp(claim.lease);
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
