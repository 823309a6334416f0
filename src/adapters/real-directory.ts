import { realpathSync } from "node:fs";
import { bestEffort } from "../store/cache-file.js";

/** With its links resolved, or as given if it does not exist. */
export function realDirectory(path: string): string {
  return bestEffort(() => realpathSync.native(path)) ?? path;
}
