import { createRequire } from "node:module";
import type { Build } from "./pack.js";

/** The bundler replaces this name with the build that the loader has given to the chunk. */
declare const LOADED_BUILD: Build | undefined;

/** The build that this process runs. Source that runs unbundled, as in the tests, gets the one in `dist`. */
export function runningBuild(): Build {
  return typeof LOADED_BUILD === "undefined" ? createRequire(import.meta.url)("#loader").openBuild() : LOADED_BUILD;
}
