import { RUNTIMES } from "../src/events/runtime.js";
import type { Source } from "./layering.js";

/** The runtimes themselves, and the table of their capabilities. */
const MAY_NAME_A_RUNTIME = /^(?:runtimes\/|events\/runtime\.ts$)/;

// This reads text, not types. "command" and "codex" have other meanings too, so it looks at the other side of a
// comparison: an expression that ends in `runtime`, such as `agent.runtime` or `(runtime ?? DEFAULT_RUNTIME)`.
const VALUE = String.raw`[\w.?]*(?:\bruntime|[a-z]Runtime|_RUNTIME)\b(?![.?\w(])`;
const NAME = `(?:${RUNTIMES.join("|")})`;
const CONSTANT = String.raw`(?:["'\x60]${NAME}["'\x60]|DEFAULT_\w*RUNTIME\b)`;
const TABLE = "(?:CAPABILITIES|PROGRAMS)";
const NAME_TEST = new RegExp(
  [
    String.raw`${VALUE}\)?\s*[!=]==?\s*${CONSTANT}`,
    String.raw`${CONSTANT}\s*[!=]==?\s*\(?${VALUE}`,
    String.raw`\bswitch\s*\(${VALUE}\)`,
    String.raw`\.(?:includes|has|test)\(${VALUE}\)`,
    String.raw`\bruntime\??\.(?:startsWith|endsWith|includes|match)\(`,
    // A table of its own, with a row for each name.
    String.raw`(?<!${TABLE})(?<=[\w})])\[${VALUE}\]`,
    String.raw`${TABLE}(?:\.${NAME}\b|\[["']${NAME})`,
  ].join("|"),
  "g",
);

/** One line for each place outside the runtimes that acts on a runtime's name. */
export function runtimeNameFaults(sources: Source[]): string[] {
  return sources
    .filter(({ path }) => !MAY_NAME_A_RUNTIME.test(path))
    .flatMap(({ path, text }) =>
      Array.from(text.matchAll(NAME_TEST), ({ 0: found, index }) => {
        const line = text.slice(0, index).split("\n").length;
        return `src/${path}:${line}: \`${found}\` tests a runtime's name. Read CAPABILITIES or PROGRAMS instead`;
      }),
    );
}
