import { type Host, systemHost } from "../../adapters/host.js";
import type { Fixture } from "../../audit/fixture/load.js";

/** The host that this command reads: the real machine, unless `--fixture` or `--at` has replaced it. */
export const world: { host: Host; env: NodeJS.ProcessEnv; fixture?: Fixture } = {
  host: systemHost,
  env: process.env,
};
