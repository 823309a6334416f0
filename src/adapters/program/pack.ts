/** All of a build's code and the dashboard's files: one line of JSON that lists them, and then their bytes. */
export const PACK_FILE = "herdbook.pack";
export const LOADER_FILE = "loader.cjs";

export interface Contents {
  /** Differs between any two builds that differ. */
  id: string;
  /** Where each file lies, counted from the end of the first line. */
  files: Record<string, [start: number, end: number]>;
}

/** A build, held in memory. */
export interface Build {
  id: string;
  /** The package's `dist/bin`, which may no longer exist. */
  folder: string;
  pack: Buffer;
  text(name: string): string;
  load(chunk: string): unknown;
}

export type Entry = "herdbook" | "fleet" | "herdr-dispatch" | "watcher" | "token-filter";

/** The script that Node is given to run an entry point. It lies beside the loader and the pack. */
export function entryScript(entry: Entry, packageFolder?: string): string {
  const folder = packageFolder === undefined ? "" : JSON.stringify(packageFolder);
  return `#!/usr/bin/env node\nrequire("./${LOADER_FILE}").openBuild(${folder}).load("${entry}.cjs");\n`;
}
