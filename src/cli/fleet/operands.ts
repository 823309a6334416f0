import { type Location, locate } from "../../adapters/workspaces.js";
import { InvalidArgumentError } from "../../errors/base.js";

/** A file that is yet to be made in a repository is fine. Any other path that does not exist is likely a slip. */
export function existingLocation(path = "."): Location {
  const location = path === "" ? undefined : locate(path);
  if (location && (location.exists || location.workspace.isRepository)) return location;
  throw new InvalidArgumentError(`The path "${path}" does not exist.`);
}

export function nameOf(flag: string, given: string | undefined): string | undefined {
  const name = given ?? (process.env.FLEET_OWNER || undefined);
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
