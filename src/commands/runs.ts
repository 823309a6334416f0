/** What a run's wrapper left on disk. */
export type Exit =
  | { ran: false; atMs: number }
  | {
      ran: true;
      atMs: number;
      /** 128 plus the signal's number, if a signal ended the program. */
      code: number;
      /** Whether the run was told to stop before the program ended. */
      signalled: boolean;
    };

/**
 * A `draining` run has exited, and the last of its output is being written. A `vanished` run left no exit status.
 * An `unknown` one is in another pid namespace, and cannot be seen from here.
 */
export type RunState =
  { state: "running" | "draining" | "unknown" | "vanished"; exit?: undefined } | { state: "exited"; exit: Exit };

export type Limit = "timeout" | "max_output";

/** A run's state at one moment, and how close it is to its limits. */
export type RunView = RunState & {
  timeLeftMs: number;
  isOutputAtLimit?: boolean;
  /** Whether this process has already sent its signals. */
  wasTerminated?: boolean;
};

export type RunAction =
  | { action: "wait"; ms: number }
  /** The run has passed a limit. Record a stop request, which leads to `terminate`. */
  | { action: "stop"; limit: Limit }
  | { action: "terminate" }
  | { action: "finish" };

/** The polling interval for a run whose exit sends no notification. */
export const RUN_POLL_MS = 100;

export function isOver({ state }: RunState): boolean {
  return state === "exited" || state === "vanished";
}

/** Whether a stop was graceful or forced. SIGKILL gives status 137, or no status if it kills the wrapper too. */
export function terminationBy(exit: Exit | undefined): "graceful" | "forced" {
  return exit && !(exit.ran && exit.code === 137) ? "graceful" : "forced";
}

/** Decides the next action for any kind of run. */
export function nextRunAction(view: RunView, isStopWanted: boolean): RunAction {
  const { state, exit, timeLeftMs, wasTerminated } = view;
  if (state === "draining") return { action: "wait", ms: RUN_POLL_MS };
  // A run that was signalled, or has vanished, may have left processes behind.
  const endedByItself = exit && !(exit.ran && exit.signalled);
  if (isStopWanted && !wasTerminated && !endedByItself && state !== "unknown") return { action: "terminate" };
  if (isOver(view)) return { action: "finish" };
  if (isStopWanted || wasTerminated) return { action: "wait", ms: Number.POSITIVE_INFINITY };
  if (timeLeftMs <= 0) return { action: "stop", limit: "timeout" };
  return view.isOutputAtLimit ? { action: "stop", limit: "max_output" } : { action: "wait", ms: timeLeftMs };
}
