import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseObject } from "../../adapters/json-lines.js";
import { bestEffort } from "../../store/cache-file.js";
import { checksum } from "../../store/commit-line.js";
import { prepareStateDirectory } from "../../store/state-directory.js";
import { PRIVATE_FILE, systemDisk } from "../../store/system-disk.js";

// A fleet's identity is kept twice: in a record under HERDBOOK_HOME, which outlasts the fleet's folder,
// and in a marker inside its state directory, which travels with it. Comparing them tells a copy from a move.

export interface FleetRecord {
  id: string;
  /** The folder of this record, `HERDBOOK_HOME/fleets/ID`. It is not stored. */
  folder: string;
  /** The state directory, as the user knows it. */
  location: string;
  /** The location is only a link, and the data is in this record's folder. */
  isLinked?: boolean;
  /** The stamp of the folder that holds the location. */
  parentStamp?: string;
  configPath?: string;
  /** Links to the location that the user made, and that git may remove. */
  aliases?: string[];
}

export interface Marker {
  /** The record's folder. */
  record: string;
  location: string;
  /** The stamp of the state directory that this marker was written in. */
  stamp?: string;
}

/** Where a fleet's state is. `openFleetStore` works it out. */
export interface Place {
  /** The folder that has its files. */
  stateDir: string;
  /** The state directory as the user knows it: that folder, or a link to it. */
  location: string;
  /** For a worker's own store: the location of the fleet's state directory, which it is inside. */
  fleetLocation?: string;
  /** Its record under HERDBOOK_HOME. A worker's own store has none. */
  recordFolder?: string;
  /** Present while the state directory does not exist. */
  create?(): void;
}

export const MARKER_NAME = "identity.json";
const RECORD_NAME = "fleet.json";
const LINKED_DATA = /\/fleets\/fleet-[0-9a-f]{12}\/state$/;

export const recordsFolder = (home: string) => join(home, "fleets");
export const outsideHeadPath = (recordFolder: string) => join(recordFolder, "head");
export const linkedDataOf = ({ folder }: Pick<FleetRecord, "folder">) => join(folder, "state");
export const dataOf = (record: FleetRecord) => (record.isLinked ? linkedDataOf(record) : record.location);
export const isLinkedData = (path: string) => LINKED_DATA.test(path);

export function placeOf(record: FleetRecord): Place {
  return { stateDir: dataOf(record), location: record.location, recordFolder: record.folder };
}

/** Identifies a folder: a copy differs, and a rename does not. An inode number alone would soon be reused. */
export function stampOf(folder: string): string | undefined {
  const stats = bestEffort(() => fs.statSync(folder, { bigint: true }));
  return stats && `${stats.ino}:${stats.birthtimeNs}`;
}

export function readRecord(folder: string): FleetRecord | undefined {
  const stored = readJson<FleetRecord>(join(folder, RECORD_NAME));
  return stored && { ...stored, folder };
}

export function readMarker(stateDir: string): Marker | undefined {
  return readJson<Marker>(join(stateDir, MARKER_NAME));
}

export function listRecords(home: string): FleetRecord[] {
  const names = bestEffort(() => fs.readdirSync(recordsFolder(home))) ?? [];
  return names.flatMap((name) => readRecord(join(recordsFolder(home), name)) ?? []);
}

/** Does not write the record. Processes that call this at the same time get the same id. */
export function newRecord(home: string, location: string, records: FleetRecord[]): FleetRecord {
  for (let attempt = 0; ; attempt++) {
    const id = `fleet-${checksum(`${location} ${attempt}`).slice(0, 12)}`;
    if (!records.some((record) => record.id === id)) return { id, folder: join(recordsFolder(home), id), location };
  }
}

/** Rebuilds a missing record, as on another machine, from a marker or a link. */
export function rebuiltRecord(folder: string, location: string): FleetRecord {
  return { id: basename(folder), folder, location };
}

export function writeRecord({ folder, ...stored }: FleetRecord): void {
  prepareStateDirectory(systemDisk, dirname(folder), []);
  if (systemDisk.makeDirectory(folder)) systemDisk.syncDirectory(dirname(folder));
  writeJson(join(folder, RECORD_NAME), stored);
}

export function writeMarker(stateDir: string, { folder, location }: FleetRecord): void {
  writeJson(join(stateDir, MARKER_NAME), { record: folder, location, stamp: stampOf(stateDir) } satisfies Marker);
}

function readJson<Value extends { location: string }>(path: string): Value | undefined {
  const stored = parseObject(bestEffort(() => fs.readFileSync(path, "utf8")) ?? "");
  return typeof stored?.location === "string" ? (stored as Value) : undefined;
}

/** Writes atomically, even through a power cut. */
function writeJson(path: string, value: object): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    fs.writeFileSync(draft, `${JSON.stringify(value, undefined, 2)}\n`, { mode: PRIVATE_FILE, flush: true });
    fs.renameSync(draft, path);
  } finally {
    systemDisk.remove(draft);
  }
  systemDisk.syncDirectory(dirname(path));
}
