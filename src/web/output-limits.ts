import type { Output } from "../runtimes/program.js";

// How much output a page holds. A browser loads this, so it imports only types.

export type Piece = Pick<Output, "type" | "text" | "isError">;

export interface Size {
  pieces: number;
  characters: number;
}

/** The limit applies to stderr and to other output separately, so that neither can push out the other. */
export const ROOM: Size = { pieces: 2000, characters: 400_000 };

export const isStderr = ({ type }: Pick<Piece, "type">) => type === "stderr";

export function sizeOf(pieces: Piece[]): Size {
  return { pieces: pieces.length, characters: pieces.reduce((sum, { text }) => sum + text.length, 0) };
}

/** The latest items of each stream that fit within the limit, in their original order. */
export function lastThatFit<Item extends Pick<Piece, "type">>(items: Item[], measure: (item: Item) => Size): Item[] {
  const [ofStderr, ofRest] = [{ ...ROOM }, { ...ROOM }];
  const fits = (item: Item) => {
    const [left, size] = [isStderr(item) ? ofStderr : ofRest, measure(item)];
    left.pieces -= size.pieces;
    left.characters -= size.characters;
    return left.pieces >= 0 && left.characters >= 0;
  };
  return items.toReversed().filter(fits).reverse();
}
