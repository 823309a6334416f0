import type { Fixture } from "../audit/fixture/load.js";
import { type OverviewContext, outlineIn } from "../audit/overview/context.js";
import type { Fleet } from "../jobs/fleet.js";
import type { ReadContext, WriteContext } from "../operations/context.js";

/** What a dashboard is given to show and to act on. */
export interface Backend {
  present: OverviewContext;
  fixture?: Fixture;
  /** Writes like a CLI command: uses the config in use, and leaves any job to a detached watcher. */
  write<Result>(work: (context: WriteContext) => Promise<Result>): Promise<Result>;
  /** For reading chat sessions. */
  readFleet<Result>(work: (fleet: Fleet) => Promise<Result>): Promise<Result>;
}

/** Serves both the operations and the overview. */
export type ViewContext = OverviewContext & ReadContext;

export function viewContext(moment: OverviewContext, fixture: Fixture | undefined): ViewContext {
  return {
    ...moment,
    store: moment.fleet,
    outline: () => outlineIn(moment),
    ledgers: async () => moment,
    recordedCwd: fixture?.places.cwd,
  };
}
