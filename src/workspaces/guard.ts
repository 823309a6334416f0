import { OWNER_VARIABLE } from "../adapters/detection/signatures.js";
import { writesOf } from "../adapters/edit-guard/protocol.js";
import type { Host } from "../adapters/host.js";
import { locate } from "../adapters/workspaces.js";
import { toError } from "../errors/base.js";
import { lanesOf, partiesOf } from "../projections/actors.js";
import { describeLease, type Lease, liveLeases } from "../projections/leases.js";
import { partiesNamed } from "../projections/occupancy.js";
import { covers } from "../projections/workspace.js";
import { Claims, claimsDirectory } from "./claims.js";

/** Why an agent's tool call must not run, if it must not. A guard that cannot tell denies. */
export function reasonToDeny(host: Host, env: NodeJS.ProcessEnv, input: string): string | undefined {
  try {
    const { cwd, paths } = writesOf(input);
    if (paths.length === 0) return undefined;
    const { state, evidence } = new Claims(host, claimsDirectory(env), "fleet hook").read();
    const live = liveLeases(state, evidence);
    // By the file's own path, since a folder above a claim may have become a repository since.
    const targets = paths.map((given) => locate(given, cwd)).map(({ path, workspace }) => ({ ...workspace, path }));
    const covering = live.filter((lease) => targets.some((target) => covers(lease.workspace, target)));
    if (covering.length === 0) return undefined;

    const own = ownParties(host, env[OWNER_VARIABLE], live);
    const others = covering.find(({ party }) => !own.includes(party));
    if (!others) return undefined;
    const advice = `Do not write there by any other means: wait, work elsewhere, or tell the user. \`fleet status\` shows more.`;
    return `${describeLease(others)}. ${advice}`;
  } catch (error) {
    return `fleet cannot tell whether this workspace is claimed, so the edit is denied: ${toError(error).message} Run \`fleet doctor\`.`;
  }
}

/** An ancestor with another FLEET_OWNER is another party, whose claims are not this caller's. */
function ownParties({ processes }: Host, declared: string | undefined, live: Lease[]): string[] {
  const lineage = processes.lineage(processes.self.pid);
  if (!declared) return partiesOf(lineage, lanesOf(live), live);
  const owners = processes.source.variables(
    lineage.map(({ pid }) => pid),
    OWNER_VARIABLE,
  );
  const sameOwner = lineage.filter(({ pid }) => owners.get(pid) === declared);
  return [...partiesOf(sameOwner, lanesOf(live), live), ...partiesNamed(declared, live)];
}
