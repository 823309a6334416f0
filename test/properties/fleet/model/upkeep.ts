import { configureFleet } from "../../../../src/commands/configure.js";
import { decideDeferrable } from "../../../../src/commands/deferrable.js";
import { about } from "../../../../src/commands/endings.js";
import { recordCopy } from "../../../../src/commands/relocation.js";
import { requestSupervisorStop, startSupervisor, stopSupervisor } from "../../../../src/commands/supervisor.js";
import { reportListening } from "../../../../src/commands/webhooks.js";
import { fleetProjection } from "../../../../src/projections/fleet.js";
import { HOUR, MINUTE, processNumber } from "../../../support/fleet-model.js";
import { REPAIRED, throughJson } from "../../histories.js";
import { AGENTS, fleetOutline } from "./config.js";

// The actions of the clock, the supervisor's term and the fleet's owner.
// An event is written out here only where the product has no decider for it.

const STEPS_MS = [MINUTE, MINUTE, 2 * MINUTE, 10 * MINUTE, 15 * MINUTE, HOUR, 9 * HOUR, -20 * MINUTE, -HOUR, -9 * HOUR];

export function passTime(model, random) {
  model.pass(random.pick(STEPS_MS));
}

export function actLate(model, random) {
  random.pick(model.leftovers.slice(-12))?.();
}

/** The new one reads a snapshot. */
export function restart(model, random) {
  const process = processNumber(random.between(1, 3));
  model.watchingSince = model.now;
  model.state = fleetProjection.restore(throughJson(fleetProjection.save(model.state)));
  model.commit(startSupervisor(model.state, { process, checkIntervalMs: 1000, incumbent: "dead" }));
  model.commit(reportListening(model.state, process, random.pick([{ url: "http://localhost" }, { fault: "in use" }])));
}

export function stop(model, random) {
  const { state } = model;
  const process = state.supervisor?.process ?? processNumber(1);
  model.commit(requestSupervisorStop(state, process, 1000));
  if (random.chance(0.5)) model.commit(stopSupervisor(state, process, "stopped"));
}

export function configure(model, edits) {
  model.commit(configureFleet(model.state, fleetOutline(edits)));
}

export function reload(model, random) {
  const reloadId = model.newId("reload");
  model.commit([{ type: "fleet.reload_requested", reloadId }]);
  if (random.chance(0.15)) return model.commit([{ type: "fleet.reload_refused", reloadId, places: ["agents"] }]);
  configure(model, {
    slots: random.between(1, 3),
    without: random.chance(0.2) ? random.pick(AGENTS) : undefined,
    hasWebhooks: random.chance(0.8),
    labels: random.pick([[], [], ["gpu"]]),
    fleetUsd: random.pick([undefined, 5]),
  });
  model.commit([{ type: "fleet.reloaded", reloadId, changes: [], bySupervisor: true }]);
}

export function tidy(model, random) {
  const { state } = model;
  const ended = random.pick(model.eventsOf("job.ended"));
  if (ended) model.commit(decideDeferrable(state, { kind: "pruned", jobId: ended.jobId, bytes: 1 }));
  const { itemId, jobId } = random.pick(state.lostItems ?? []) ?? {};
  const decision = random.pick([{ type: "item.closed" }, { type: "item.released", reason: "operator" }]);
  if (itemId) model.commit([{ ...decision, ...about(model.jobs.get(jobId).start), itemId }]);
}

export function useSession(model, random) {
  const change = random.pick([
    { type: "session.opened", process: processNumber(4) },
    { type: "session.closed" },
    { type: "session.named", name: "review" },
    { type: "session.deleted" },
  ]);
  model.commit([{ ...change, agent: "paid", sessionId: random.pick(["s1", "s2"]) }]);
}

/** What happens to a fleet a few times in its life. */
export function upheave(model, random) {
  const paths = { from: "/fleet/.herdctl", to: "/new/.herdctl", folder: { from: "/fleet", to: "/new" } };
  const lastRunAt = new Date(model.now - HOUR).toISOString();
  const upheavals = [
    () => [{ type: "fleet.moved", ...paths }],
    () => recordCopy(model.state, { ...paths, fleetId: model.newId("fleet") }, model.now),
    () => [REPAIRED],
    () => [
      { type: "import.started", source: ".", digest: "d" },
      { type: "schedule.imported", agent: "paid", schedule: "items", disabled: false, lastRunAt },
      { type: "import.completed", source: ".", jobs: 0, unreadable: 0 },
    ],
  ];
  model.commit(random.pick(upheavals)());
}
