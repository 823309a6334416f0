import { resolve } from "node:path";
import { PROGRAMS } from "../../adapters/agents/programs.js";
import { realDirectory } from "../../adapters/transcripts/location.js";
import type { Environment } from "../../config/home.js";
import type { ResolvedAgent } from "../../config/types.js";
import type { FleetStore } from "../store.js";

/** The folder that an agent's containers keep their transcripts in. Nothing for an agent that runs on the host. */
export function containerTranscriptsOf(store: FleetStore, { docker, runtime }: ResolvedAgent): string | undefined {
  if (!docker?.enabled) return undefined;
  if (runtime === "codex") return resolve(store.stateDir, "docker-rollouts");
  const imported = (store.ledger.read().imports ?? []).map(({ source }) => source);
  const folders = imported.map((source) => resolve(realDirectory(store.stateDir), source, "docker-sessions"));
  return folders.find((folder) => store.host.disk.stat(folder)) ?? resolve(store.stateDir, "docker-sessions");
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
