import { Random } from "../../test/support/random.js";

export const SEED = process.env.SEED ?? "1";

const WORDS =
  'fix the flaky checkout test and explain why billing retries twice in "staging" after a déploiement, then update src/api/orders.ts 注文 so that no migration runs\n'.split(
    " ",
  );

/** Varied input that the seed decides. */
export class Dice extends Random {
  readonly #prose: string;

  constructor(stream: string) {
    super(SEED, stream);
    this.#prose = Array.from({ length: 20_000 }, () => this.pick(WORDS)).join(" ");
  }

  /** Mostly short and now and then long, as lengths and durations are. */
  around = (mean: number) => Math.ceil(-mean * Math.log(1 - this.fraction()));

  text(meanLength: number): string {
    const start = this.below(this.#prose.length / 2);
    return `Now ${this.#prose.slice(start, start + this.around(meanLength))}.`;
  }

  uuid(): string {
    const hex = (digits: number) =>
      this.below(16 ** digits)
        .toString(16)
        .padStart(digits, "0");
    return `${hex(8)}-${hex(4)}-4${hex(3)}-a${hex(3)}-${hex(6)}${hex(6)}`;
  }
}
