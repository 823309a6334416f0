import { systemClock } from "../../src/common/clock.js";
import { Ledger } from "../../src/store/ledger.js";
import { systemDisk } from "../../src/store/system-disk.js";

/** The smallest kind of ledger: its state counts the notes and keeps the last. */
export const notesKind = {
  format: 1,
  eventTypes: new Set(["noted"]),
  loadSchema: async () => ({
    parse(event) {
      if (typeof event.text !== "string") throw new TypeError("a note needs text");
    },
  }),
  projection: {
    version: 1,
    initial: () => ({ count: 0, last: "" }),
    evolve: (state, { text }) => Object.assign(state, { count: state.count + 1, last: text }),
    save: (state) => state,
    restore: (saved) => saved,
  },
  keysVersion: 1,
  keysOf: ({ key }) => ["all", ...(key ? [key] : [])],
};

export const unlockedDisk = { ...systemDisk, withLock: async (_path, work) => work() };

export function notesLedger(path, { disk = systemDisk, kind = notesKind } = {}) {
  return new Ledger(kind, { path, disk, clock: systemClock, by: { name: "test", pid: process.pid } });
}

export const note = (ledger, text, key?) => ledger.commit(() => [{ type: "noted", text, key }]);

export function notesIn(ledger, key = "all") {
  ledger.read();
  return Array.from(ledger.find(key), ({ event }) => event.text).reverse();
}

/** A disk whose open files have some of their methods replaced. */
export function diskWithFiles(override, base = systemDisk) {
  return {
    ...base,
    open(path, mode) {
      const file = base.open(path, mode);
      return file && { ...file, ...override(file, path) };
    },
  };
}
