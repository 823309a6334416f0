// Changes that are made to the product's source as it is bundled, each as `[file, text, replacement]`.

/** A run commits some tens of kilobytes, and at their real sizes it would never use a cache. */
export const SMALL_CACHES = [
  ["state/disk-room.ts", "files: 16, bytesEach: 16 * 1024", "files: 1, bytesEach: 16"],
  ["store/fold.ts", "SNAPSHOTS = 16 * 1024", "SNAPSHOTS = 2 * 1024"],
  ["store/fold.ts", "CHECKPOINTS = 1024 * 1024", "CHECKPOINTS = 3 * 1024"],
  ["store/fold.ts", "5 * checkpointSize", "checkpointSize"],
  ["store/key-index.ts", "UNSAVED_BYTES = 16 * 1024", "UNSAVED_BYTES = 2 * 1024"],
];

/** The simulated host has what the product takes from the real network, and from its own installation. */
export const STAND_INS = [
  ["cluster/coordinator.ts", "new Link(", "fleet.store.host.openLink("],
  ["worker/contact.ts", "new Link(", "store.host.openLink("],
  ["triggers/webhooks/listener.ts", 'await import("../../adapters/webhook-receiver.js")', "this.fleet.store.host"],
  ["state/running-config.ts", "runningBuild().id", '"simulated"'],
  ["jobs/steps/service-call.ts", "...watcherProgram()", '"herdbook"'],
];

/** Faults that the simulation must find, each with the check that it fails, and perhaps the theme to look in. */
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
    theme: "jobs",
    edit: ["jobs/cancel.ts", "terminateJob(store, job, () => graceMs)", '"graceful"'],
  },
  "rewinding from a later checkpoint": { promise: 4, edit: ["store/fold.ts", "to.offset <= offset && ", ""] },
  "no snapshots": { promise: 5, edit: ["store/ledger.ts", "this.#fold.saveSnapshot();", ""] },

  "a lost hook run again": { promise: "hooks", theme: "hooks", edit: ["commands/steps.ts", "movesLabels(id) && ", ""] },
  "a hook run after one that had to succeed and did not": {
    promise: "hooks",
    theme: "hooks",
    edit: ["jobs/steps/hooks.ts", "continue_on_error === false", "continue_on_error === true"],
  },
  "a failure of any kind retried": {
    promise: "retries",
    theme: "retries",
    edit: ["commands/endings.ts", "!isTransient(end, retry.exitCodes)", "false"],
  },
  "an interrupted job not offered again": {
    promise: "retries",
    theme: "retries",
    edit: ["commands/endings.ts", "isOfferedAgain && planRepeat(start, now)", "undefined"],
  },
  "nothing of a budget kept for running jobs": {
    promise: "budgets",
    theme: "budgets",
    edit: ["commands/budget.ts", "perJobUsd === undefined ? 0 : capUsd", "0"],
  },
  "an interrupted delivery not queued again": {
    promise: "webhooks",
    theme: "webhooks",
    edit: ["projections/fleet-jobs.ts", "requeueDelivery(state, job);", ";"],
  },
  "a start not planned again after a reload": {
    promise: "reloads",
    theme: "reloads",
    edit: ["jobs/start.ts", "throw new PlanOutdated();", ";"],
  },
  "a remote job ended before its output has arrived": {
    promise: "workers",
    theme: "workers",
    edit: ["cluster/collection.ts", "size >= (report.sizes[file] ?? 0)", "true"],
  },
  "a worker's note of its fleet left unsynced": {
    promise: "workers",
    theme: "workers",
    edit: ["worker/contact.ts", "file?.sync();", ""],
  },
};
