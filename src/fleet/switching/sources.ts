import { join, relative, resolve } from "node:path";
import { realDirectory } from "../../adapters/transcripts/location.js";
import { FleetManagerError } from "../../errors/base.js";
import { bestEffort } from "../../store/cache-file.js";
import type { FleetStore } from "../store.js";

/** A state directory of herdctl's. */
export interface Source {
  /** Relative to herdbook's own, so that it is still known after the project has been moved. */
  name: string;
  path: string;
  progress: "new" | "interrupted" | "complete";
}

/** A process that began this long after the pid file was written only has its pid by chance. */
const PID_REUSE_MARGIN_MS = 60_000;

/** Those on record, and any in this state directory or under the current one, where herdctl keeps its own. */
export function herdctlSources({ stateDir, ledger, host }: FleetStore): Source[] {
  const sources = new Map<string, Source>();
  const own = () => realDirectory(stateDir);
  for (const path of [stateDir, bestEffort(() => resolve(".herdctl")) ?? stateDir]) {
    if (!bestEffort(() => host.disk.stat(join(path, "state.yaml")))) continue;
    const name = relative(own(), realDirectory(path)) || ".";
    sources.set(name, { name, path, progress: "new" });
  }
  for (const { source: name, isComplete } of ledger.read().imports ?? []) {
    sources.set(name, { name, path: resolve(own(), name), progress: isComplete ? "complete" : "interrupted" });
  }
  return [...sources.values()];
}

/** Two schedulers on one fleet would each run every schedule. */
export function refuseIfHerdctlRuns({ host }: FleetStore, { path }: Source): void {
  const pidFile = join(path, "herdctl.pid");
  const info = bestEffort(() => host.disk.stat(pidFile));
  const pid = info && Number.parseInt(String(host.disk.readFile(pidFile)), 10);
  const startedAtMs = pid && pid > 0 ? host.processes.startedAtMs(pid) : undefined;
  if (!info || startedAtMs === undefined || startedAtMs > info.modifiedMs + PID_REUSE_MARGIN_MS) return;
  const remedy = `Stop it with \`herdctl stop\` first. If that process is something else, delete ${pidFile}.`;
  throw new FleetManagerError(`herdctl is still running this fleet, as pid ${pid}. ${remedy}`, {
    code: "HERDCTL_RUNNING",
  });
}
