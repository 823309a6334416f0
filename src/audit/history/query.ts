import { resolve } from "node:path";
import { locate } from "../../adapters/workspaces.js";
import { InvalidArgumentError } from "../../errors/base.js";
import type { Ledgers } from "../ledgers.js";
import { eachLedger } from "../ledgers.js";

/** An event must meet every condition that is given. */
export interface TimelineQuery {
  job?: string;
  eventId?: string;
  agent?: string;
  owner?: string;
  /** At or under any of these folders. */
  workspaces?: string[];
  types?: string[];
  sinceMs?: number;
  untilMs?: number;
}

/** Both forms of a path: a job records it as written, and a lease records its repository's real root. */
export function spellingsOf(path: string, recordedCwd?: string): string[] {
  if (recordedCwd !== undefined) return [resolve(recordedCwd, path)];
  const { workspace, exists, path: canonical } = locate(path);
  return [...new Set([resolve(path), exists ? workspace.path : canonical])];
}

/** `job` stands for every `job.*`. */
export function typesNamed(ledgers: Ledgers, names: string[]): string[] {
  const known = [...new Set(eachLedger(ledgers).flatMap(([, { kind }]) => [...kind.eventTypes]))].sort();
  return names.flatMap((name) => {
    const group = name.trim().replace(/\.\*$/, "");
    const types = known.filter((type) => type === group || type.startsWith(`${group}.`));
    if (types.length > 0) return types;
    const near = known.filter((type) => type.split(".")[0] === group.split(".")[0]);
    const choices = near.length > 0 ? near : [...new Set(known.map((type) => type.split(".")[0]))];
    throw new InvalidArgumentError(`There is no event type "${name}". Choose from ${choices.join(", ")}.`);
  });
}
