import type { Commit } from "../events/commit.js";

/** A fold of a ledger's events. */
export interface Projection<State, Event, Saved = unknown> {
  /** Raised whenever the fold or its saved shape changes, which discards every snapshot. */
  version: number;
  initial(): State;
  /** Updates `state` in place: a copy for each event would cost more than reading the ledger does. */
  evolve(state: State, event: Event, commit: Pick<Commit<Event>, "seq" | "at">): void;
  /** To plain JSON values, and back. */
  save(state: State): Saved;
  restore(saved: Saved): State;
}
