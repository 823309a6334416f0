import { stripVTControlCharacters } from "node:util";
import type { OutputTail } from "../jobs/output.js";
import { clip } from "../runtimes/output-text.js";
import type { Output } from "../runtimes/program.js";
import type { Piece } from "./output-limits.js";
import { isStderr, lastThatFit, ROOM, sizeOf } from "./output-limits.js";

export interface OutputMessage {
  outputs: Piece[];
  /** Lines that are still being written. The next message replaces them. */
  unfinished: Piece[];
  /** Some output before these was skipped. */
  hasGap: boolean;
}

const LARGEST_BACKLOG_BYTES = 1024 * 1024;
const LOOK_BACK_BYTES = 8 * 1024 * 1024;
const LONGEST_LINE = 2000;
const LONGEST_MESSAGE = 50_000;

/** The new output, or only its end if there is more than a page holds. */
export function nextMessage(tail: OutputTail, hasEnded: boolean): OutputMessage {
  const whole = readIfFits(tail, hasEnded);
  const pieces = whole ?? fitting(tail.skipToEnd(ROOM.pieces, hasEnded, undefined, LOOK_BACK_BYTES).map(pieceOf));
  // The order between stdout and stderr is not recorded. Put the shorter last, so that both ends are visible.
  const streams = [pieces.filter((piece) => !isStderr(piece)), pieces.filter(isStderr)];
  return {
    outputs: streams.sort((a, b) => b.length - a.length).flat(),
    unfinished: tail.unfinished().map(pieceOf),
    hasGap: !whole,
  };
}

function readIfFits(tail: OutputTail, hasEnded: boolean): Piece[] | undefined {
  let pieces: Piece[] = [];
  while (tail.unreadBytes <= LARGEST_BACKLOG_BYTES && fitting(pieces).length === pieces.length) {
    const outputs = tail.read(hasEnded);
    if (!outputs) return pieces;
    pieces = pieces.concat(outputs.map(pieceOf));
  }
  return undefined;
}

const fitting = (pieces: Piece[]) => lastThatFit(pieces, (piece) => sizeOf([piece]));

function pieceOf({ type, text, isError }: Output): Piece {
  const plain = stripVTControlCharacters(text).replace(/\n$/, "");
  if (type !== "stdout" && type !== "stderr") return { type, text: `${clip(plain, LONGEST_MESSAGE)}\n`, isError };
  // A progress bar draws its line again after each carriage return.
  const lastDrawn = plain.split("\r").findLast(Boolean) ?? "";
  return { type, text: `${clip(lastDrawn, LONGEST_LINE)}\n`, isError };
}
