import type { Clock } from "./clock.js";

/** Lets one loop sleep until it is rung or its time is up. A ring while the loop is awake is kept for its next sleep. */
export class Alarm {
  readonly #clock: Clock;
  #rung = false;
  #wake: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  readonly ring = (): void => {
    if (this.#wake) this.#wake();
    else this.#rung = true;
  };

  sleep(ms: number, options?: { background?: boolean }): Promise<void> {
    const rung = this.#rung;
    this.#rung = false;
    const { promise, resolve } = Promise.withResolvers<void>();
    const wake = () => {
      cancel();
      this.#wake = undefined;
      resolve();
    };
    const cancel = this.#clock.after(rung ? 0 : ms, wake, options);
    this.#wake = wake;
    return promise;
  }
}
