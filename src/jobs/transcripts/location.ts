import { resolve } from "node:path";
import type { Environment } from "../../config/home.js";
import type { ResolvedAgent } from "../../config/types.js";
import { sourcePath } from "../../migration/sources.js";
import { PROGRAMS } from "../../runtimes/programs.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { ownTranscriptFolder, sharedEntries } from "./shared-folder.js";

/** The folder that an agent's containers keep their transcripts in. Nothing for an agent that runs on the host. */
export function containerTranscriptsOf(store: FleetStore, agent: ResolvedAgent): string | undefined {
  if (!agent.docker?.enabled) return undefined;
  const ownIn = (name: string) => ownTranscriptFolder(store, resolve(store.stateDir, name), agent.qualifiedName);
  if (agent.runtime === "codex") return ownIn("docker-rollouts");
  // herdctl's files stay as they are, so the folder in which it kept all agents' transcripts goes on being shared.
  const imported = (store.ledger.read().imports ?? []).map(({ source }) => source);
  const folders = imported.map((source) => resolve(sourcePath(store, source), "docker-sessions"));
  return folders.find((folder) => sharedEntries(store, folder).length > 0) ?? ownIn("docker-sessions");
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
