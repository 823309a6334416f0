import { type Host, systemHost } from "../../adapters/host.js";
import type { Fixture } from "../../audit/fixture/load.js";

/** What this command looks at: the machine as it is, unless `--fixture` or `--at` has put another in its place. */
export const world: { host: Host; env: NodeJS.ProcessEnv; fixture?: Fixture } = {
  host: systemHost,
  env: process.env,
};
