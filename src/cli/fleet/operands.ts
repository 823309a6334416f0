import { resolve } from "node:path";
import { OWNER_VARIABLE } from "../../adapters/detection/signatures.js";
import { type Location, locate } from "../../adapters/workspaces.js";
import type { Fixture } from "../../audit/fixture/load.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { isWithin } from "../../projections/workspace.js";
import { Claims, claimsDirectory } from "../../workspaces/claims.js";
import { world } from "../shared/world.js";

/** A file that is yet to be made in a repository is fine. Any other path that does not exist is probably a typo. */
export function existingLocation(path = "."): Location {
  if (world.fixture) return recordedLocation(world.fixture, path);
  const location = path === "" ? undefined : locate(path);
  if (location && (location.exists || location.workspace.isRepository)) return location;
  throw new InvalidArgumentError(`The path "${path}" does not exist.`);
}

/** The recorded workspace that contains the path. Any other path counts as a plain folder. */
function recordedLocation({ host, places, sightings }: Fixture, given: string): Location {
  const path = resolve(places.cwd, given);
  const leases = new Claims(host, claimsDirectory(world.env), "").ledger.read().leases.values();
  const around = [...leases, ...sightings.agents, ...sightings.lanes]
    .map(({ workspace }) => workspace)
    .filter((workspace) => workspace.isRepository && isWithin(path, workspace.path));
  const [workspace = { path, isRepository: false }] = around.sort((a, b) => b.path.length - a.path.length);
  return { path, exists: true, workspace };
}

/** The name that an option gives, or else FLEET_OWNER. */
export function nameOf(flag: string, given: string | undefined): string | undefined {
  const name = given ?? (world.env[OWNER_VARIABLE] || undefined);
  if (name === undefined || (/^[^\p{Cc}]{1,200}$/u.test(name) && name.trim() === name)) return name;
  throw new InvalidArgumentError(
    `${flag} must be 1 to 200 characters, with no control characters and no spaces around them.`,
  );
}

export function ownerOf(given: string | undefined): string {
  const owner = nameOf("--owner", given);
  if (owner === undefined) throw new InvalidArgumentError("Say who is asking, with --owner NAME or FLEET_OWNER.");
  return owner;
}
