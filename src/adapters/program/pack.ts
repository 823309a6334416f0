import type { SourceMapPayload } from "node:module";

/** All of a build's code and the dashboard's files: one line of JSON that lists them, and then their bytes. */
export const PACK_FILE = "herdbook.pack";
export const LOADER_FILE = "loader.cjs";
/** `SourceMaps` as gzipped JSON. It lies beside the pack, and is read only when a stack trace is. */
export const MAPS_FILE = "herdbook.maps.json.gz";

export interface Contents {
  /** Differs between any two builds that differ. */
  id: string;
  /** Where each file lies, counted from the end of the first line. */
  files: Record<string, [start: number, end: number]>;
}

export interface SourceMaps {
  /** The build that they describe. */
  id: string;
  chunks: Record<string, SourceMapPayload>;
}

/** A build, held in memory. */
export interface Build {
  id: string;
  /** The package's `dist/bin`, which may no longer exist. */
  folder: string;
  pack: Buffer;
  text(name: string): string;
  /** Runs a chunk the first time, and gives its exports. */
  load(chunk: string): unknown;
  /** `import()` of a package that is not bundled. Code that `node:vm` compiled has that only as an experiment. */
  importPackage<Exports>(name: string): Promise<Exports>;
}

export type Entry = "herdbook" | "fleet" | "herdr-dispatch" | "watcher" | "token-filter";

/** The script that Node is given to run an entry point. It lies beside the loader and the pack. */
export function entryScript(entry: Entry, packageFolder?: string): string {
  const words = packageFolder === undefined ? [entry] : [entry, packageFolder];
  return `#!/usr/bin/env node\nrequire("./${LOADER_FILE}").runCommand(${words.map((word) => JSON.stringify(word))});\n`;
}
