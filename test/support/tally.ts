/** How often each thing happened, by name. */
export class Tally {
  counts = {};

  add(name, count = 1) {
    this.counts[name] = this.of(name) + count;
  }

  of(name) {
    return this.counts[name] ?? 0;
  }

  toString() {
    const names = Object.keys(this.counts).sort();
    return names.map((name) => `${this.of(name).toLocaleString("en").padStart(12)}  ${name}`).join("\n");
  }
}
