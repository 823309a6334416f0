import { createRequire } from "node:module";

/** The `herdbook` command, by paths that need nothing of the shell that runs it. */
export function herdbookProgram(): [node: string, script: string] {
  return [process.execPath, createRequire(import.meta.url).resolve("#herdbook")];
}
