import { isDeepStrictEqual } from "node:util";

/** Keeps the first broken promise. Nothing is thrown, since the product may be on the stack and would catch it. */
export class Breaches {
  first;

  add(promise, message) {
    this.first ??= { promise, message };
  }

  /** `insist(holds, describe)` for one promise. */
  of(promise) {
    return (holds, describe) => holds || this.add(promise, describe());
  }
}

export function isSameJson(a, b) {
  return a === b || (a !== undefined && b !== undefined && isDeepStrictEqual(JSON.parse(a), JSON.parse(b)));
}
