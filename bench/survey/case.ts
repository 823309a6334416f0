import { randomUUID } from "node:crypto";
import { type Figures, withPeakMemory } from "../harness.js";
import { lastPeakMegabytes, type Place, type RunOptions, reportingPeak, run, serve, wordsOf } from "../processes.js";
import type { Sizes, World } from "../worlds/world.js";

export type Axis = keyof Sizes;

/** A row of the survey. */
export interface Case {
  /** A command as it is typed, or a call. */
  name: string;
  /** What its answer is made from. It may take ten times as long with ten times as much of these, and of nothing else. A floor has none: it is not judged. */
  reads?: Axis[];
  measure(world: World): Promise<Figures>;
}

export interface Steps extends Pick<RunOptions, "exits"> {
  reads?: Axis[];
  /** For a command that stays: it is timed until it prints this. */
  until?: RegExp;
  input?(world: World): string;
  place?(world: World): Place;
  /** These are not timed. NEW_JOB is the id of a job that `starts` starts. */
  starts?: string;
  before?(world: World, fresh: string): unknown;
  after?(world: World, fresh: string): unknown;
}

/** In `name`, capitals stand for the world's names, and NEW for one that is new in each run. */
export function commandCase(
  name: string,
  { reads = [], until, exits, input, place, starts, before, after }: Steps = {},
): Case {
  async function measure(world: World): Promise<Figures> {
    const fresh = `new-${randomUUID().slice(0, 8)}`;
    await before?.(world, fresh);
    const NEW_JOB = starts && run(world, `herdbook trigger ${starts} --detach`).stdout.trim();
    const names: Record<string, string | undefined> = { ...world.names, NEW: fresh, NEW_JOB };
    const [line, where] = [name.replace(/\b[A-Z_]{2,}\b/g, (word) => names[word] ?? word), place?.(world) ?? world];
    const figures = await (until
      ? untilReady(where, line, until)
      : withPeakMemory(where, line, { exits, input: input?.(world) })());
    await after?.(world, fresh);
    return figures;
  }
  return { name, reads, measure };
}

async function untilReady(place: Place, line: string, ready: RegExp): Promise<Figures> {
  const { ms, stop } = await serve(place, reportingPeak(wordsOf(line)), ready);
  await stop();
  return { ms, megabytes: lastPeakMegabytes() };
}
