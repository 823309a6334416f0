// Changes that are made to the product's source as it is bundled, each as `[file, text, replacement]`.

/** A run commits some tens of kilobytes, and at their real sizes it would never use a cache. */
export const SMALL_CACHES = [
  ["state/disk-room.ts", "files: 16, bytesEach: 16 * 1024", "files: 1, bytesEach: 16"],
  ["store/fold.ts", "SNAPSHOTS = 16 * 1024", "SNAPSHOTS = 2 * 1024"],
  ["store/fold.ts", "CHECKPOINTS = 1024 * 1024", "CHECKPOINTS = 3 * 1024"],
  ["store/fold.ts", "5 * checkpointSize", "checkpointSize"],
  ["store/key-index.ts", "UNSAVED_BYTES = 16 * 1024", "UNSAVED_BYTES = 2 * 1024"],
];

/** Faults that the simulation must find, each with the promise that it breaks. */
export const MUTANTS = {
  "no confirm step": {
    promise: 1,
    edit: ["store/ledger.ts", "return winner?.id === id ? winner : LOST_RACE;", "return JSON.parse(line);"],
  },
  "no fsync": { promise: 1, edit: ["store/ledger.ts", "file.sync();", ""] },
  "the gate opened before the commit": {
    promise: 2,
    edit: ["runs/runner.ts", "if (!process) throw", "gate.open(); if (!process) throw"],
  },
  "the limit checked only before the lock": {
    promise: 3,
    edit: [
      "commands/jobs.ts",
      "admit(state, request, now, ownLimits)",
      'request.kind === "manual" ? { verdict: "start" } : admit(state, request, now, ownLimits)',
    ],
  },
  "a cancel that a full disk defers stopping nothing": {
    promise: 3,
    edit: ["jobs/cancel.ts", "terminateJob(store, job, () => graceMs)", '"graceful"'],
  },
  "rewinding from a later checkpoint": { promise: 4, edit: ["store/fold.ts", "to.offset <= offset && ", ""] },
  "no snapshots": { promise: 5, edit: ["store/ledger.ts", "this.#fold.saveSnapshot();", ""] },
};
