import type { Host } from "../../adapters/host.js";

/** What a command has when it comes to open a state directory. */
export interface Opening {
  host: Host;
  /** The state directory as it was named, with the links above it resolved. */
  path: string;
  /** HERDBOOK_HOME. */
  home: string;
  asker: string;
}
