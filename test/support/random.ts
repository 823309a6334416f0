import { hash } from "node:crypto";

/** A stream of numbers that a seed and a name decide. Streams of one seed do not disturb each other. */
export class Random {
  #state: number;

  constructor(seed: number | string, stream = "") {
    this.#state = Number.parseInt(hash("sha256", `${seed}/${stream}`).slice(0, 8), 16) || 1;
  }

  /** From 0 up to 1, by a 32-bit xorshift. */
  fraction() {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (Math.imul(this.#state, 0x2545f491) >>> 0) / 2 ** 32;
  }

  below = (limit: number) => Math.floor(this.fraction() * limit);
  between = (least: number, most: number) => least + this.below(most - least + 1);
  chance = (probability: number) => probability > 0 && this.fraction() < probability;
  pick = <Item>(items: readonly Item[]) => items[this.below(items.length)] as Item;
}
