/** Who asked for a commit. */
export interface Actor {
  /** The command or API, such as `herdbook trigger`. */
  name: string;
  pid: number;
}

/** One line of a ledger: all the events of one command. */
export interface Commit<Event> {
  seq: number;
  /** The wall clock, which may step back. Order is `seq`. */
  at: string;
  /** Random for each attempt, so that a writer can tell its own line from another writer's. */
  id: string;
  by: Actor;
  events: Event[];
  /** On the first commit, and on any that raises the format. */
  format?: number;
  prev: string;
  sum: string;
}

export function isoTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
