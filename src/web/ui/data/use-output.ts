import { useEffect, useState } from "preact/hooks";
import type { Piece } from "../../output-limits.js";
import { lastThatFit, sizeOf } from "../../output-limits.js";
import type { OutputMessage } from "../../output-message.js";
import { subscribe } from "./subscribe.js";

/** Consecutive output pieces of one type. A full chunk never changes, so it is laid out only once. */
export interface Chunk extends Pick<Piece, "type" | "isError"> {
  key: number;
  pieces: Piece[];
  /** Whether it continues a chunk that was full. */
  isContinuation: boolean;
}

interface Received {
  chunks: Chunk[];
  unfinished: Piece[];
  hasGap?: boolean;
  hasEnded?: boolean;
  fault?: string;
}

const NOTHING: Received = { chunks: [], unfinished: [] };
const CHUNK_PIECES = 50;
const CHUNK_CHARACTERS = 16_000;

let nextKey = 0;

/** Follows a job's output, and renders at most once per animation frame. */
export function useOutput(id: string): Received {
  const [shown, show] = useState(NOTHING);
  useEffect(() => {
    let [received, frame] = [NOTHING, 0];
    const update = (changes: Partial<Received>) => {
      received = { ...received, fault: undefined, ...changes };
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => show(received));
    };
    const output = ({ outputs, unfinished, hasGap }: OutputMessage) => {
      const all = withPieces(hasGap ? [] : received.chunks, outputs);
      const chunks = lastThatFit(all, ({ pieces }) => sizeOf(pieces));
      update({ chunks, unfinished, hasGap: received.hasGap || hasGap || chunks.length < all.length });
    };
    const stop = subscribe(
      "api/output",
      { id },
      { output, end: () => update({ hasEnded: true }), fault: ({ message }) => update({ fault: message }) },
    );
    return () => {
      stop();
      cancelAnimationFrame(frame);
    };
  }, [id]);
  return shown;
}

function withPieces(before: Chunk[], pieces: Piece[]): Chunk[] {
  const chunks = [...before];
  for (const piece of pieces) {
    const { type, isError } = piece;
    const last = chunks.at(-1);
    // Tool calls are grouped with their results, whether or not those are errors.
    const isAlike = last?.type === type && (type === "tool" || last.isError === isError);
    if (isAlike && !isFull(last)) chunks[chunks.length - 1] = { ...last, pieces: [...last.pieces, piece] };
    else chunks.push({ key: nextKey++, type, isError, pieces: [piece], isContinuation: isAlike });
  }
  return chunks;
}

/** Tool calls are shown collapsed, so their length does not affect layout. */
function isFull({ type, pieces }: Chunk): boolean {
  return pieces.length >= CHUNK_PIECES || (type !== "tool" && sizeOf(pieces).characters >= CHUNK_CHARACTERS);
}
