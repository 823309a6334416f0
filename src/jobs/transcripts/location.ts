import { resolve } from "node:path";
import type { Environment } from "../../config/home.js";
import type { ResolvedAgent } from "../../config/types.js";
import { CAPABILITIES } from "../../events/runtime.js";
import { PROGRAMS } from "../../runtimes/programs.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { ownTranscriptFolder, sharedEntries } from "./shared-folder.js";

const HERDCTL_FOLDER = "docker-sessions";

/** The folder that an agent's containers keep their transcripts in. Nothing for an agent that runs on the host. */
export function containerTranscriptsOf(store: FleetStore, agent: ResolvedAgent): string | undefined {
  if (!agent.docker?.enabled) return undefined;
  const { containerFolder = HERDCTL_FOLDER } = CAPABILITIES[agent.runtime];
  // herdctl's files are never moved, so agents go on sharing the folder in which it kept all their transcripts.
  const imports = containerFolder === HERDCTL_FOLDER ? (store.ledger.read().imports ?? []) : [];
  const shared = imports
    .map(({ source }) => resolve(store.importPath(source), HERDCTL_FOLDER))
    .find((folder) => sharedEntries(store, folder).length > 0);
  return shared ?? ownTranscriptFolder(store, resolve(store.stateDir, containerFolder), agent.qualifiedName);
}

export function transcriptOf(
  store: FleetStore,
  agent: ResolvedAgent,
  sessionId: string,
  place: { cwd: string; env: Environment },
): string | undefined {
  const containerTranscripts = containerTranscriptsOf(store, agent);
  return PROGRAMS[agent.runtime].findTranscript?.(sessionId, { ...place, disk: store.host.disk, containerTranscripts });
}
