import { distance } from "fastest-levenshtein";
import { OLDER_SPELLINGS } from "./spellings.js";

/** The message for a key that a block does not have. `known` are its schema's keys, each in one spelling. */
export function unknownKey(key: string, known: string[]): string {
  const [nearest] = known.toSorted((a, b) => distanceTo(a, key) - distanceTo(b, key));
  if (nearest && resembles(nearest, key)) return `unknown key. Did you mean "${documented(nearest)}"?`;
  return `unknown key. Expected one of ${known.map(documented).join(", ")}`;
}

/** Whether what was written is this key, or could be a typo of it. */
export function resembles(key: string, written: string): boolean {
  return distanceTo(key, written) <= Math.max(2, written.length / 3);
}

/** The edit distance to the nearer of the key's spellings. */
function distanceTo(key: string, written: string): number {
  const plain = (text: string) => text.toLowerCase().replace(/[-_ ]/g, "");
  const spellings = [key, OLDER_SPELLINGS.get(key) ?? key];
  return Math.min(...spellings.map((spelling) => distance(plain(spelling), plain(written))));
}

function documented(key: string): string {
  return key === "default_prompt" ? "prompt" : key;
}
