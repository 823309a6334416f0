import { createRequire } from "node:module";
import type { Build } from "./pack.js";

/** The loader passes this to each chunk. */
declare const LOADED_BUILD: Build | undefined;

/** The build that this process runs. Source that runs unbundled, as in the tests, gets the one in `dist`. */
export function runningBuild(): Build {
  return typeof LOADED_BUILD === "undefined" ? createRequire(import.meta.url)("#loader").openBuild() : LOADED_BUILD;
}
