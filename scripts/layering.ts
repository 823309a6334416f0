import { dirname, join } from "node:path";

/** A part may import only those after it. One order for all of them also rules out circles between folders. */
const PARTS = [
  "cli",
  "web",
  "index.ts",
  "audit",

  "fleet",
  "dispatch",
  "occupancy",
  "adapters",
  "config",
  "store",
  "commands",
  "projections",
  "events",
  "errors",
];
const PURE_PARTS = new Set(["commands", "projections", "events", "errors"]);
const IMPURE =
  /["']node:|\bDate\.now\(|\bnew Date\(\)|\bMath\.random\(|\bperformance\.now\(|(?<![.\w])process\.(?:env|pid)\b/;
const SPECIFIER = /(?:\bfrom|\bimport)\s*\(?\s*["'](\.[^"']*)["']/g;

export interface Source {
  /** Relative to `src/`. */
  path: string;
  text: string;
}

export function layeringFaults(sources: Source[]): string[] {
  return sources.flatMap(({ path, text }) => {
    const part = partOf(path);
    if (!PARTS.includes(part)) return [`src/${path}: ${part} has no place in scripts/layering.ts`];
    const faults = [...text.matchAll(SPECIFIER)]
      .map(([, specifier = ""]) => partOf(join(dirname(path), specifier)))
      .filter((target) => PARTS.slice(0, PARTS.indexOf(part)).includes(target))
      .map((target) => `src/${path}: ${part} must not import ${target}, which is above it`);
    const impurity = PURE_PARTS.has(part) && IMPURE.exec(text);
    return impurity ? [...faults, `src/${path}: ${part} must stay pure, but has ${impurity[0]}`] : faults;
  });
}

function partOf(path: string): string {
  return (path.split("/")[0] ?? "").replace(/\.js$/, ".ts");
}
