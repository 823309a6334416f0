// The programs of jobs and steps, and the actions by which they end or misbehave.

/** Sometimes its starter dies before it has opened the gate. It keeps to its allowance, if it has one. */
export function spawn(model, random, runId, { timeoutMs, budget }) {
  const hasRun = model.isCalm || random.chance(0.88);
  const costUsd = hasRun ? (budget?.capUsd ?? 0) * random.pick([0.1, 0.5, 1]) : 0;
  const seen = hasRun ? { state: "running" } : { state: "exited", exit: { ran: false, atMs: model.now } };
  model.runs.set(runId, { hasRun, costUsd, seen, deadlineMs: model.elapsedMs + timeoutMs });
}

export function viewOf(model, runId) {
  const run = model.runs.get(runId);
  const { isOutputAtLimit, wasTerminated } = run ?? {};
  return run && { ...run.seen, timeLeftMs: run.deadlineMs - model.elapsedMs, isOutputAtLimit, wasTerminated };
}

/** SIGKILL may take the wrapper too. */
export function terminate(model, random, runId) {
  const run = model.runs.get(runId);
  if (run.seen.state === "running") run.seen = random.chance(0.8) ? exited(model, 143, true) : { state: "vanished" };
  run.wasTerminated = true;
}

export function endPrograms(model, random) {
  for (const [runId, run] of running(model)) {
    const codes = model.jobs.has(runId) ? [0, 0, 1, 7, 7] : [0, 0, 0, 1];
    if (random.chance(0.7)) run.seen = exited(model, random.pick(codes), false);
  }
}

export function upsetProgram(model, random) {
  const [runId, run] = random.pick(running(model)) ?? [];
  if (!run) return;
  if (random.chance(0.7)) run.seen = { state: "vanished" };
  else if (model.jobs.has(runId)) run.isOutputAtLimit = true;
  else run.seen = { state: "unknown" };
}

const running = (model) => [...model.runs].filter(([, { seen }]) => seen.state === "running");
const exited = ({ now }, code, signalled) => ({ state: "exited", exit: { ran: true, atMs: now, code, signalled } });
