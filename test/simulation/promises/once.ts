import { INTERVAL_MS } from "../config-file.js";

/** Promise 2: work starts at most once, and its outcome is the true one or else is reported as lost. */
export class AtMostOnce {
  /** By run id, what the ledger says of its start. */
  starts = new Map();
  #ran = new Set();
  #ended = new Set();
  #stopped = new Set();
  /** By event id, the run id of its handler. */
  #handlers = new Map();
  #lastInterval;

  constructor(
    private readonly machine,
    private readonly insist,
  ) {}

  onProgramStart(run) {
    const start = this.starts.get(run.id);
    const isRecorded = start?.process?.start === run.wrapper.start && !start.replay.firstAtRisk([start.commitId]);
    this.insist(isRecorded, () => `${run.id} started before its start was durable`);
    this.insist(!this.#ended.has(run.id), () => `${run.id} started after its end was recorded`);
    for (const [kind, name] of start?.keys ?? []) {
      this.insist(!this.#ran.has(name), () => `${kind} ${name} ran twice`);
      this.#ran.add(name);
      this.machine.tally.add(`ran: ${kind}`);
    }
    if (start?.intervalFiring) this.#checkPace(start.intervalFiring);
  }

  onCommit(replay, commit) {
    for (const event of commit.events) {
      const { type, jobId, eventId, runId = jobId ?? this.#handlers.get(eventId) } = event;
      if (["job.started", "hook.started", "handler.claimed"].includes(type))
        this.#noteStart(replay, commit, event, runId);
      else if (type === "job.stop_requested" || type === "handler.overran") this.#stopped.add(runId);
      else if (type === "job.ended") this.#checkEnd(runId, event.reason, event.exitCode);
      else if (type === "task.doubted" && event.reason === "handler_lost") this.#checkEnd(runId, "lost");
      else if (type === "handler.ended") {
        const { status, result } = event.outcome;
        this.#checkEnd(runId, result.outcome ?? (status === "completed" ? "success" : "error"), result.exit_code);
      }
    }
  }

  #noteStart(replay, { id, events }, event, runId) {
    const start = { ...event, replay, commitId: id };
    const { monotonic, stepsForward } = this.machine.timeline;
    const firing = events.find(({ type }) => type === "schedule.fired");
    // A worker's record of a job follows the coordinator's, which knows what the job is for.
    start.keys = this.starts.get(runId)?.keys ?? keysOf(event, runId);
    if (firing?.schedule === "minutely") start.keys.push(["cron slot", firing.dueAt]);
    else if (firing) start.intervalFiring = { ms: monotonic, stepsForward };
    if (event.eventId) this.#handlers.set(event.eventId, runId);
    this.starts.set(runId, start);
  }

  /**
   * An interval has no fixed slots, so one that ran twice shows as two runs too close together.
   * A step forward counts as a sleep, and may bring the next one early.
   */
  #checkPace(firing) {
    const last = this.#lastInterval;
    const isComparable = last?.stepsForward === firing.stepsForward;
    this.insist(!isComparable || firing.ms - last.ms >= INTERVAL_MS, () => "an interval's occurrence ran twice");
    this.#lastInterval = firing;
    this.machine.tally.add("ran: interval occurrence");
  }

  #checkEnd(runId, reason, exitCode) {
    const run = this.machine.runs.get(runId);
    // The exit file is not synced, so it is only certain to last as long as the boot.
    const status = run?.wrapper.boot === this.machine.processes.boot ? run.leftStatus : undefined;
    const wasStopped = this.#stopped.has(runId) && (status === undefined || run.wasSignalled);
    // A worker may have spawned a wrapper for it, and given it back with no start on record.
    const wasWithdrawn = this.#stopped.has(runId) && !this.starts.get(runId)?.process && !run?.program;
    const isTrue = {
      not_started: !run?.program,
      success: exitCode === 0 && run?.exitCode === 0,
      error: exitCode > 0 && exitCode === run?.exitCode,
      cancelled: wasStopped || wasWithdrawn,
      timeout: wasStopped,
      lost: status === undefined && !run?.wrapper.isAlive,
    }[reason];
    const truth = () => (run?.isRunning ? "it is running" : `its wrapper left "${run?.leftStatus}"`);
    this.insist(isTrue && !run?.isRunning, () => `${runId} was recorded as ${reason} (${exitCode}), but ${truth()}`);
    this.#ended.add(runId);
    this.machine.tally.add(`outcome: ${reason}`);
  }
}

/** The names under which a run's work may be done only once, each with its kind. */
function keysOf({ eventId, jobId, hook, deliveryId }, runId) {
  if (eventId) return [["dispatch event", eventId]];
  if (hook) return [["hook", `${jobId}/${hook}`]];
  return [["job", runId], ...(deliveryId ? [["delivery", deliveryId]] : [])];
}
