import { ANY_INVISIBLE, asSeen, describeInvisible, INVISIBLE } from "../invisible.js";
import { YamlError } from "./document.js";

// To YAML an invisible character is a letter like any other. So each is swapped for a mark that holds its position,
// and the parsed data then shows which of them landed in a key or at the edge of a value.

type Parse = (text: string) => unknown;

interface Position {
  /** Both count from 0. */
  row: number;
  index: number;
}

const markOf = ({ row, index }: Position) => `\ue000${row}_${index}\ue001`;
const MARK = "\\ue000(\\d+)_(\\d+)\\ue001";
const ANY_MARK = new RegExp(MARK, "g");
/** At the start or the end of a value, after what was meant as a dash or a key, or before what was meant as a comment. */
const MARK_AT_EDGE = new RegExp(`(?<=^(?:-|\\w+:)?)${MARK}|${MARK}(?=$| *#)`, "g");
/** Before what was meant as the `|` or `>` that starts a text of several lines. */
const MARK_BEFORE_BLOCK = new RegExp(`^${MARK}(?=[|>][-+]? )`, "g");
const QUOTED = /(?<![^ [{,])(?:"(?:[^"\\]|\\.)*"|'[^']*')/g;

/** Keys whose text may have any character. */
const PROSE_KEYS = new Set(["prompt", "default_prompt", "system_prompt", "description", "scope"]);
/** Keys where an invisible character is always a mistake: it would make a rule match no tool. */
const TOOL_KEYS = new Set(["tools", "allowed_tools", "denied_tools"]);

/** The indentation, dashes and key that start a line, and the blanks around brackets, commas, quotes and anchors or at its end. */
const BLANK = `[ \\t${INVISIBLE}]`;
const LAYOUT = new RegExp(
  `^(?:${BLANK}|-)*(?:[\\w.${INVISIBLE}-]+:${BLANK}*)?|(?<=[[\\]{},"'|>]|&\\w{1,40})${BLANK}+(?:\\w+:${BLANK}+)?|(?<!${BLANK})${BLANK}+(?=[\\]}#]|\\r?$)`,
  "g",
);

/** Each costs one more parse of a file that is already known to be wrong. */
const MOST_LINES_TRIED = 20;

/** The lines where an invisible character changes what the YAML means, or keeps it from being read. */
export function invisibleInYaml(text: string, parse: Parse): { line: number; message: string }[] {
  if (text.search(ANY_INVISIBLE) < 0) return [];
  const lines = text.split("\n");
  const outcome = tryMarked(lines, parse);
  const found = typeof outcome === "string" ? syntaxBreakers(lines, parse) : outcome;
  const firstOfLine = new Map(found.toSorted((a, b) => b.index - a.index).map(({ row, index }) => [row, index]));
  return [...firstOfLine]
    .sort(([a], [b]) => a - b)
    .map(([row, index]) => ({ line: row + 1, message: describeInvisible(lines[row] ?? "", index) }));
}

/** The characters that are out of place, or the parser's error. */
function tryMarked(lines: string[], parse: Parse): Position[] | string {
  const marked = lines.map((line, row) => line.replace(ANY_INVISIBLE, (_, index) => markOf({ row, index })));
  try {
    return misplacedIn(parse(marked.join("\n")), lines);
  } catch (error) {
    if (error instanceof YamlError) return `${error.line}: ${error.message}`;
    throw error;
  }
}

function misplacedIn(data: unknown, lines: string[]): Position[] {
  const found: Position[][] = [];
  // Aliases can repeat a block without end.
  const visited = new Set<object>();
  const isUnquoted = ({ row, index }: Position) => !isInsideQuotes(lines[row] ?? "", index);
  const visit = (value: unknown, key: string): void => {
    if (typeof value === "string") {
      if (TOOL_KEYS.has(key)) found.push(marksIn(value, ANY_MARK));
      else found.push(marksIn(value, PROSE_KEYS.has(key) ? MARK_BEFORE_BLOCK : MARK_AT_EDGE).filter(isUnquoted));
    } else if (typeof value === "object" && value && !visited.has(value)) {
      visited.add(value);
      for (const [name, inner] of Object.entries(value)) {
        found.push(marksIn(name, ANY_MARK));
        visit(inner, Array.isArray(value) ? key : name);
      }
    }
  };
  visit(data, "");
  return found.flat();
}

function isInsideQuotes(line: string, index: number): boolean {
  return [...line.matchAll(QUOTED)].some((quoted) => quoted.index < index && index < quoted.index + quoted[0].length);
}

function marksIn(text: string, pattern: RegExp): Position[] {
  return Array.from(text.matchAll(pattern), ([mark]) => {
    const [row = 0, index = 0] = mark.slice(1, -1).split("_").map(Number);
    return { row, index };
  });
}

/** Blames each line that changes the parse when all other lines are corrected. A line inside a prompt does not. */
function syntaxBreakers(lines: string[], parse: Parse): Position[] {
  const corrected = lines.map((line) => line.replace(LAYOUT, asSeen));
  const whenCorrected = JSON.stringify(tryMarked(corrected, parse));
  const suspects = lines.flatMap((line, row) => (line === corrected[row] ? [] : { line, row }));
  return suspects.slice(0, MOST_LINES_TRIED).flatMap(({ line, row }) => {
    const outcome = tryMarked(corrected.with(row, line), parse);
    if (outcome.length === 0 || JSON.stringify(outcome) === whenCorrected) return [];
    return { row, index: line.split("").findIndex((character, index) => character !== corrected[row]?.[index]) };
  });
}
