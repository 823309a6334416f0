/** Characters that look like a space or like nothing. Text that is copied from a web page or a chat often has them. */
const SPACES = "\\u0085\\u00a0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
export const ZERO_WIDTH = "\\u00ad\\u180e\\u200b-\\u200f\\u202a-\\u202e\\u2060-\\u2069\\ufeff";
export const INVISIBLE = SPACES + ZERO_WIDTH;

const SPACE = new RegExp(`[${SPACES}]`, "g");
const NO_WIDTH = new RegExp(`[${ZERO_WIDTH}]`, "g");
export const ANY_INVISIBLE = new RegExp(`[${INVISIBLE}]`, "g");

/** The text that a reader sees. */
export function asSeen(text: string): string {
  return text.replace(SPACE, " ").replace(NO_WIDTH, "");
}

/** For a message that quotes the text. */
export function showInvisible(text: string): string {
  return text.replace(ANY_INVISIBLE, (character) => `<${codePoint(character)}>`);
}

/** Names the character at this index of a line, and says what to do about it. */
export function describeInvisible(line: string, index: number): string {
  const character = line.charAt(index);
  const isSpace = asSeen(character) === " ";
  const kind = character === "\u00a0" ? "a no-break space" : isSpace ? "a Unicode space" : "a zero-width character";
  const remedy = isSpace ? "Replace it with an ordinary space" : "Delete it";
  return `column ${index + 1} has ${kind} (${codePoint(character)}). ${remedy}`;
}

function codePoint(character: string): string {
  return `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
}
