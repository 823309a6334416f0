import type { Environment } from "./home.js";
import { asSeen, describeInvisible, ZERO_WIDTH } from "./invisible.js";

type Parse = (text: string) => Environment;

const NO_WIDTH = new RegExp(`[${ZERO_WIDTH}]`);
const NO_WIDTH_AT_EDGE = new RegExp(`^[${ZERO_WIDTH}]|[${ZERO_WIDTH}]$`);
/** A shell keeps such a `#` in the value, and the parser cuts the value there. */
const HASH_IN_BARE_VALUE = /^[^=#]*=(?:#\S|\s*(?![\s"'`])[^#]*[^\s#]#)/;

/**
 * The lines of a `.env` whose variable the parser would drop, or give another value than it seems to have.
 * Unicode spaces need no check, since the parser treats them as spaces. No message quotes a value.
 */
export function dotenvFaults(text: string, parse: Parse): { line: number; message: string }[] {
  const intended = parse(asSeen(text));
  return text.split("\n").flatMap((line, row) => {
    const [name] = Object.keys(parse(asSeen(line)));
    // Otherwise it is a comment, or part of a value of several lines.
    const message = name !== undefined && Object.hasOwn(intended, name) && faultOf(line, name, parse);
    return message ? { line: row + 1, message } : [];
  });
}

function faultOf(line: string, name: string, parse: Parse): string | undefined {
  const [value, index] = [parse(line)[name], line.search(NO_WIDTH)];
  if (index >= 0 && (value === undefined || NO_WIDTH_AT_EDGE.test(value))) return describeInvisible(line, index);
  if (!HASH_IN_BARE_VALUE.test(line)) return undefined;
  return `the value of ${name} would be cut at its #. Put quotes around the value, or a space before a comment`;
}
