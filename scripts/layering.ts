import { dirname, join } from "node:path";

/** A part may import only those after it. */
const PARTS = [
  "cli",
  "web",
  "index.ts",
  "library",
  "operations",
  "audit",
  "worker",
  "supervisor",
  "cluster",
  "triggers",
  "dispatch",
  "migration",
  "sessions",
  "jobs",
  "state",
  "workspaces",
  "runs",
  "runtimes",
  "adapters",
  "config",
  "store",
  "common",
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
  return [...directionFaults(sources), ...circleFaults(sources)];
}

function directionFaults(sources: Source[]): string[] {
  return sources.flatMap(({ path, text }) => {
    const part = partOf(path);
    if (!PARTS.includes(part)) return [`src/${path}: ${part} has no place in scripts/layering.ts`];
    const faults = importsOf({ path, text })
      .map(partOf)
      .filter((target) => PARTS.slice(0, PARTS.indexOf(part)).includes(target))
      .map((target) => `src/${path}: ${part} must not import ${target}, which is above it`);
    const impurity = PURE_PARTS.has(part) && IMPURE.exec(text);
    return impurity ? [...faults, `src/${path}: ${part} must stay pure, but has ${impurity[0]}`] : faults;
  });
}

/** One line for each import that closes a circle of files. */
function circleFaults(sources: Source[]): string[] {
  const imports = new Map(sources.map((source) => [source.path.replace(/x$/, ""), importsOf(source)]));
  const [finished, faults] = [new Set<string>(), [] as string[]];
  function visit(path: string, trail: string[]): void {
    if (trail.includes(path))
      faults.push(`A circle of imports: ${[...trail.slice(trail.indexOf(path)), path].join(" -> ")}`);
    if (trail.includes(path) || finished.has(path)) return;
    for (const target of new Set(imports.get(path))) visit(target, [...trail, path]);
    finished.add(path);
  }
  for (const path of imports.keys()) visit(path, []);
  return faults;
}

/** Relative to `src/`. Imports of types count, and so do dynamic ones. */
function importsOf({ path, text }: Source): string[] {
  return Array.from(text.matchAll(SPECIFIER), ([, specifier = ""]) =>
    join(dirname(path), specifier).replace(/\.js$/, ".ts"),
  );
}

function partOf(path: string): string {
  return path.split("/")[0] ?? "";
}
