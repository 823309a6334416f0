import { BUILTIN } from "../commands/registry.js";
import { DispatchError } from "../errors/dispatch.js";
import { currentHop, type Delivery, stageOf } from "../projections/delivery.js";
import { isSameGeneration } from "../projections/hop.js";
import type { Courier } from "./courier.js";
import type { Dispatch } from "./dispatch.js";
import { explainWait, READINESS_ADVICE } from "./explain.js";
import { type Presence, roleOf } from "./roles/roles.js";

/** Tells a waiting caller what holds its event up, once for each reason, and notices what no waiting will clear. */
export class Obstacles {
  fault: DispatchError | undefined;
  #told = "";
  #hasReachedHerdr = false;

  constructor(
    private readonly dispatch: Dispatch,
    private readonly tell: (message: string) => void,
  ) {}

  look(delivery: Delivery, courier: Courier): void {
    const { registry, ledger } = this.dispatch;
    const stage = stageOf(delivery);
    const role = stage === "handler" ? undefined : roleOf(registry, { stage, delivery });
    const seen = role && courier.seen.get(role.name);
    let reason = explainWait(ledger.read(), delivery)?.detail;
    if (role && seen) {
      const isHerdrMissing = seen instanceof DispatchError && seen.code === "herdr_unavailable";
      this.#hasReachedHerdr ||= !isHerdrMissing && role.kind !== BUILTIN;
      if (seen instanceof DispatchError) {
        reason ??= seen.message;
        // A restart of Herdr is waited out. One that was never there is not.
        if (isHerdrMissing && !this.#hasReachedHerdr)
          this.fault = new DispatchError(seen.code, `${seen.message} The event stays queued.`);
      } else if (role === registry.computer && !currentHop(delivery) && this.#isReadinessUncertain(seen)) {
        this.fault = new DispatchError("delivery_unknown", READINESS_ADVICE);
      } else if (courier.awaited.has(role.name)) {
        reason ??= `${role.name} is ${seen.status}.`;
      }
    }
    if (!reason || reason === this.#told || this.fault) return;
    this.tell(`Waiting: ${reason}`);
    this.#told = reason;
  }

  #isReadinessUncertain(computer: Presence): boolean {
    const { readiness } = this.dispatch.ledger.read();
    return readiness?.state === "delivery_unknown" && isSameGeneration(readiness.generation, computer.generation);
  }
}
