import { hash } from "node:crypto";

/** Reads a ledger by the rules in docs/ledger.md, and shares no code with the store. */
export class PlainReader {
  /** Each commit of the chain, with the offset just past its line. */
  entries = [];
  /** The first line that the rules do not allow. Reading stops there. */
  damagedLine;
  passedOver = { torn: 0, glued: 0, outraced: 0 };
  #offset = 0;
  #lines = 0;

  /** Goes on from where it stopped, in the same file grown longer. */
  read(bytes) {
    while (this.damagedLine === undefined) {
      const end = bytes.indexOf("\n", this.#offset) + 1;
      if (end === 0) break;
      this.#lines++;
      this.#take(bytes.toString("utf8", this.#offset, end - 1), end);
      this.#offset = end;
    }
    return this;
  }

  #take(line, end) {
    const [commit, seq] = [commitIn(line), this.entries.length];
    const headSum = this.entries.at(-1)?.commit.sum ?? "0".repeat(16);
    if (commit?.seq === seq + 1 && commit.prev === headSum) this.entries.push({ commit, end });
    else if (commit?.seq <= seq) this.passedOver.outraced++;
    else if (line.endsWith("#torn")) this.passedOver.torn++;
    else if (!commit && commitIn(line.slice(line.lastIndexOf('{"at":"')))?.seq <= seq + 1) this.passedOver.glued++;
    else this.damagedLine = this.#lines;
  }
}

function commitIn(line) {
  const split = line.lastIndexOf(',"sum":"');
  const sum = hash("sha256", line.slice(0, split)).slice(0, 16);
  return split > 0 && line.slice(split) === `,"sum":"${sum}"}` ? JSON.parse(line) : undefined;
}
