import { dirname, join, relative } from "node:path";
import { realDirectory } from "../adapters/real-directory.js";
import { configIn } from "../config/discover.js";
import { FleetManagerError } from "../errors/base.js";
import { ancestorsOf } from "../projections/workspace.js";
import type { FleetStore } from "../state/fleet-store.js";
import { bestEffort } from "../store/cache-file.js";
import { checksum } from "../store/commit-line.js";

/** A herdctl state directory. */
export interface Source {
  /** Its path relative to herdbook's state directory, which stays the same if the project moves. */
  name: string;
  path: string;
  /** The checksum of its state file, which herdctl rewrites at every run. */
  digest: string;
  progress: "new" | "interrupted" | "changed" | "complete";
}

/** A process that started this long after the pid file was written has reused the pid. */
const PID_REUSE_MARGIN_MS = 60_000;

/** The directories that have been imported, wholly or in part. */
export function recordedSources(store: FleetStore): Source[] {
  return (store.ledger.read().imports ?? []).map(({ source: name, digest: recorded, isComplete }) => {
    const path = store.importPath(name);
    const digest = digestOf(store, path) ?? recorded;
    return { name, path, digest, progress: !isComplete ? "interrupted" : digest === recorded ? "complete" : "changed" };
  });
}

/** The imported directories, and any other that may be this fleet's. herdctl keeps its state under the folder that it was started in. */
export function herdctlSources(store: FleetStore, configPath: () => string): Source[] {
  const { stateDir, location } = store;
  const sources = new Map(recordedSources(store).map((source) => [source.name, source]));
  const folders = new Set([bestEffort(() => process.cwd()) ?? "/", ...ancestorsOf(dirname(location))]);
  for (const path of new Set([stateDir, ...Array.from(folders, (folder) => join(folder, ".herdctl"))])) {
    const digest = digestOf(store, path);
    const name =
      digest && (realDirectory(path) === realDirectory(stateDir) ? "." : relative(location, realDirectory(path)));
    if (!name || sources.has(name)) continue;
    const itsConfig = name !== "." && configIn(dirname(path));
    const isAnotherFleets = itsConfig && realDirectory(itsConfig) !== realDirectory(configPath());
    if (!isAnotherFleets) sources.set(name, { name, path, digest, progress: "new" });
  }
  return [...sources.values()];
}

function digestOf({ host: { disk } }: FleetStore, path: string): string | undefined {
  const file = join(path, "state.yaml");
  return bestEffort(() => disk.stat(file)) && checksum(bestEffort(() => disk.readFile(file)) ?? "");
}

export function herdctlPid({ host }: FleetStore, { path }: Source): number | undefined {
  const pidFile = join(path, "herdctl.pid");
  const info = bestEffort(() => host.disk.stat(pidFile));
  const pid = info && Number.parseInt(String(host.disk.readFile(pidFile)), 10);
  const startedAtMs = pid && pid > 0 ? host.processes.startedAtMs(pid) : undefined;
  return info && startedAtMs !== undefined && startedAtMs <= info.modifiedMs + PID_REUSE_MARGIN_MS ? pid : undefined;
}

/** Two schedulers on one fleet would each run every schedule. */
export function refuseIfHerdctlRuns(store: FleetStore, source: Source): void {
  const pid = herdctlPid(store, source);
  if (pid === undefined) return;
  const remedy = `Stop it with \`herdctl stop\` first. If that process is something else, delete ${join(source.path, "herdctl.pid")}.`;
  throw new FleetManagerError(`herdctl is still running this fleet, as pid ${pid}. ${remedy}`, {
    code: "HERDCTL_RUNNING",
  });
}
