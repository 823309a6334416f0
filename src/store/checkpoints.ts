import { join } from "node:path";
import { bestEffort } from "./cache-file.js";
import { BEGINNING, type Position, reaches } from "./chain.js";
import type { Disk, OpenFile } from "./disk.js";

/** The commits between two positions, with bounds on their times. The clock may step back, so both are needed. */
export interface Stretch {
  from: Position;
  to: Position;
  earliestMs: number;
  latestMs: number;
  /** False if its commits are known to be in order of time. */
  stepsBack: boolean;
}

/** The end of a stretch, where the state was saved. */
export interface Checkpoint extends Omit<Stretch, "from"> {
  path: string;
  fromOffset: number;
}

const FILE_NAME = /^(\d+)_(\d+)_(\d+)_(\d+)_([0-9a-f]+)_(-?\d+)_(-?\d+)_([01])$/;

/** The file name encodes the range, so a folder listing is enough to find the checkpoint for a moment. */
export function checkpointPath(directory: string, stretch: Omit<Checkpoint, "path">) {
  const { fromOffset, to, earliestMs, latestMs, stepsBack } = stretch;
  return join(
    directory,
    [fromOffset, to.offset, to.seq, to.line, to.sum, earliestMs, latestMs, Number(stepsBack)].join("_"),
  );
}

/** The checkpoints that belong to this ledger file, oldest first. */
export function listCheckpoints(disk: Disk, directory: string, file: OpenFile): Checkpoint[] {
  const named = (bestEffort(() => disk.list(directory)) ?? []).flatMap((name) => {
    const [, from, offset, seq, line, sum, earliest, latest, stepsBack] = FILE_NAME.exec(name) ?? [];
    if (sum === undefined) return [];
    const to = { offset: Number(offset), seq: Number(seq), line: Number(line), sum };
    const times = { earliestMs: Number(earliest), latestMs: Number(latest), stepsBack: stepsBack === "1" };
    return { path: join(directory, name), fromOffset: Number(from), to, ...times };
  });
  return named.filter(({ to }) => reaches(file, to)).sort((a, b) => a.to.offset - b.to.offset);
}

/** The stretches from the ledger's start to the last of `ends`. Times are unknown where a checkpoint is missing. */
export function stretchesTo(ends: Omit<Checkpoint, "path">[]): Stretch[] {
  return ends.flatMap(({ fromOffset, to, earliestMs, latestMs, stepsBack }, index) => {
    const from = ends[index - 1]?.to ?? BEGINNING;
    if (from.offset === to.offset) return [];
    if (from.offset >= fromOffset) return { from, to, earliestMs, latestMs, stepsBack };
    return { from, to, earliestMs: Number.NEGATIVE_INFINITY, latestMs: Number.POSITIVE_INFINITY, stepsBack: true };
  });
}
