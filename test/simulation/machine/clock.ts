/** Simulated time, and all that is due to happen in it. */
export class Timeline {
  monotonic = 0;
  /** In order of their times, and then of their making. */
  tasks = [];
  stepsForward = 0;

  constructor(private wallAtStart) {}

  get wall() {
    return this.wallAtStart + this.monotonic;
  }

  stepWallClock(ms) {
    this.wallAtStart += ms;
    if (ms > 0) this.stepsForward++;
  }

  /** A task is `run`, with a `label` and perhaps the process that is its `owner`. Gives a function that cancels it. */
  schedule(ms, task) {
    task.at = this.monotonic + Math.max(0, Math.ceil(ms));
    this.tasks.splice(this.tasks.findLastIndex(({ at }) => at <= task.at) + 1, 0, task);
    return () => this.remove(task);
  }

  remove(task) {
    const index = this.tasks.indexOf(task);
    if (index >= 0) this.tasks.splice(index, 1);
  }

  dropTasksOf(process) {
    this.tasks = this.tasks.filter(({ owner }) => owner !== process);
  }

  /** Moves time on to the next task that can run, and gives it. */
  next() {
    for (;;) {
      const task = this.tasks.shift();
      if (!task) return undefined;
      this.monotonic = task.at;
      const suspendedMs = (task.owner?.suspendedUntil ?? 0) - this.monotonic;
      if (suspendedMs <= 0) return task;
      this.schedule(suspendedMs, task);
    }
  }
}

/** The `Clock` of one process. A dead one's timers never fire. */
export function clockOf(timeline, owner) {
  return {
    now: () => timeline.wall,
    monotonic: () => timeline.monotonic,
    after: (ms, run, { background = false } = {}) =>
      owner.isAlive ? timeline.schedule(ms, { owner, run, background, label: "wakes" }) : () => {},
  };
}
