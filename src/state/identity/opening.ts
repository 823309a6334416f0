import type { Host } from "../../adapters/host.js";

/** The inputs for opening a state directory. */
export interface Opening {
  host: Host;
  /** The state directory as it was named, with the links above it resolved. */
  path: string;
  /** HERDBOOK_HOME. */
  home: string;
  caller: string;
}
