import { WORKERS } from "./config.js";
import { faultsOfFeatures } from "./features.js";
import { repeatsIn } from "./repeats.js";

/** Holds the ledgers against what users were told and what programs did. Gives a line for each fault. */
export function faultsOf(world, acknowledgements, tally) {
  const faults = [];
  const events = {};
  for (const name of Object.keys(world.ledgers)) {
    const { damagedLine, entries } = world.readAnew(name);
    if (damagedLine) faults.push(`The ${name} ledger is damaged at line ${damagedLine}`);
    tally.add("commits", entries.length);
    events[name] = world.events(name);
  }

  for (const { kind, ledger, event } of acknowledgements) {
    const fields = Object.entries(event);
    const isKept = events[ledger].some((kept) => fields.every(([name, value]) => kept[name] === value));
    if (!isKept) faults.push(`Acknowledged and lost: ${JSON.stringify(event)}`);
    tally.add(`acknowledged: ${kind}`);
  }
  const { runs } = world;
  const reloads = acknowledgements.filter(({ kind }) => kind === "reload");
  const onWorkers = WORKERS.flatMap((name) => events[name]);
  const byName = {
    ...faultsOfRuns([...events.fleet, ...events.dispatch], onWorkers, runs, tally),
    ...faultsOfFeatures({ events: events.fleet, onWorkers, runs, reloads }, tally),
  };
  return [...faults, ...Object.entries(byName).flatMap(([fault, ids]) => ids.map((id) => `${fault}: ${id}`))];
}

/** Gives the ids that each fault applies to. A hook's is its job's and its own. */
function faultsOfRuns(events, onWorkers, programs, tally) {
  const runs = programs.map(({ id }) => id);
  const ofType = (...types) => events.filter(({ type }) => types.includes(type));
  const idOf = ({ jobId, eventId }) => jobId ?? eventId;
  const started = ofType("job.started", "handler.claimed").map(idOf);
  const firings = ofType("schedule.fired").map(({ schedule, dueAt }) => `${schedule} at ${dueAt}`);
  const ends = ofType("job.ended", "handler.ended", "task.doubted");
  const outcomes = new Map(ends.map((end) => [idOf(end), outcomeOf(end)]));
  const hooks = [...events, ...onWorkers].flatMap(({ type, jobId, hook }) =>
    type === "hook.started" ? `${jobId}/${hook}` : [],
  );
  const [ran, recorded] = [new Set(runs), new Set([...started, ...hooks])];

  tally.add("ran: jobs", runs.filter((id) => id.startsWith("job-") && !id.includes("/")).length);
  tally.add("ran: handlers", runs.filter((id) => id.startsWith("event-")).length);
  tally.add("schedule firings", firings.length);
  for (const outcome of outcomes.values()) tally.add(`outcome: ${outcome}`);

  const withOutcome = (outcome) => started.filter((id) => outcomes.get(id) === outcome);
  return {
    "Ran twice": repeatsIn(runs),
    "Started twice": repeatsIn(started),
    "Fired twice": repeatsIn(firings),
    "Ended twice": repeatsIn(ends.map(idOf)),
    "Ran with no recorded start": runs.filter((id) => !recorded.has(id)),
    "Recorded as a success, and never ran": withOutcome("success").filter((id) => !ran.has(id)),
    "Recorded as not started, and ran": withOutcome("not_started").filter((id) => ran.has(id)),
    "Never ended": withOutcome(undefined),
  };
}

function outcomeOf({ type, reason, outcome }) {
  if (type !== "handler.ended") return reason === "handler_lost" ? "lost" : reason;
  return outcome.result.outcome ?? (outcome.status === "completed" ? "success" : "error");
}
