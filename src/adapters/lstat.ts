import fs from "node:fs";
import { bestEffort } from "../store/cache-file.js";

/** What is at this path, without following a link there. Nothing if it is absent or cannot be looked at. */
export function lstat(path: string): fs.Stats | undefined {
  return bestEffort(() => fs.lstatSync(path, { throwIfNoEntry: false }));
}
