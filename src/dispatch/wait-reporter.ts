import { BUILTIN } from "../commands/registry.js";
import { DispatchError } from "../errors/dispatch.js";
import { isSameGeneration } from "../projections/hop.js";
import { currentHop, type Submission, stageOf } from "../projections/submission.js";
import type { Dispatch } from "./dispatch.js";
import { explainWait, READINESS_ADVICE } from "./explain.js";
import type { HopSender } from "./hop-sender.js";
import type { RoleStatus } from "./roles/in-herdr.js";
import { roleOf } from "./roles/roles.js";

/** Tells a waiting caller why its event is held up, once for each reason. Sets `fault` if waiting cannot help. */
export class WaitReporter {
  fault: DispatchError | undefined;
  #lastReason = "";
  #hasReachedHerdr = false;

  constructor(
    private readonly dispatch: Dispatch,
    private readonly tell: (message: string) => void,
  ) {}

  update(submission: Submission, sender: HopSender): void {
    const { registry, ledger } = this.dispatch;
    const stage = stageOf(submission);
    const role = stage === "handler" ? undefined : roleOf(registry, { stage, submission });
    const seen = role && sender.roles.get(role.name);
    let reason = explainWait(ledger.read(), submission)?.detail;
    if (role && seen) {
      const isHerdrMissing = seen instanceof DispatchError && seen.code === "herdr_unavailable";
      this.#hasReachedHerdr ||= !isHerdrMissing && role.kind !== BUILTIN;
      if (seen instanceof DispatchError) {
        reason ??= seen.message;
        // Wait through a restart of Herdr, but not for a Herdr that was never running.
        if (isHerdrMissing && !this.#hasReachedHerdr)
          this.fault = new DispatchError(seen.code, `${seen.message} The event stays queued.`);
      } else if (role === registry.computer && !currentHop(submission) && this.#isReadinessUncertain(seen)) {
        this.fault = new DispatchError("delivery_unknown", READINESS_ADVICE);
      } else if (sender.awaited.has(role.name)) {
        reason ??= `${role.name} is ${seen.status}.`;
      }
    }
    if (!reason || reason === this.#lastReason || this.fault) return;
    this.tell(`Waiting: ${reason}`);
    this.#lastReason = reason;
  }

  #isReadinessUncertain(computer: RoleStatus): boolean {
    const { readiness } = this.dispatch.ledger.read();
    return readiness?.state === "delivery_unknown" && isSameGeneration(readiness.generation, computer.generation);
  }
}
