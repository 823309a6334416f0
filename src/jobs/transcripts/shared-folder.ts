import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fleetKey } from "../../projections/keys.js";
import { sessionIdOf } from "../../projections/session.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { sessionFacts } from "../../state/session-facts.js";
import { bestEffort } from "../../store/cache-file.js";

const AGENTS = "agents";
const SESSION_ID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/;

/**
 * An agent's own folder under `shared`, where herdbook 0.1.0 kept the transcripts of all containers together.
 * The agent's old transcripts are moved there once none of its jobs is still writing to the shared folder.
 */
export function ownTranscriptFolder(store: FleetStore, shared: string, agent: string): string {
  const { disk } = store.host;
  const own = join(shared, AGENTS, agent);
  const marker = join(shared, AGENTS, `.moved-${agent}`);
  if (disk.stat(marker) || sharedEntries(store, shared).length === 0) return own;
  const isShared = [...store.ledger.read().jobs.values()].some(({ start }) => {
    const path = start.session?.folder ?? start.session?.transcript;
    return start.agent === agent && start.container && path && !`${path}/`.includes(`/${AGENTS}/${agent}/`);
  });
  if (isShared) return shared;

  const sessions = sessionsOf(store, agent);
  for (const file of sessions.size > 0 ? filesIn(shared, "") : []) {
    // Claude Code's memory was every agent's, so each keeps a copy.
    const isMemory = file.startsWith("memory/");
    if (!isMemory && !sessions.has(SESSION_ID.exec(file)?.[0] ?? "")) continue;
    const [from, to] = [join(shared, file), join(own, file)];
    disk.makeDirectory(dirname(to));
    // Another process may have moved it meanwhile.
    bestEffort(() => (isMemory ? disk.copyFile(from, to) : disk.rename(from, to)));
  }
  disk.makeDirectory(dirname(marker));
  disk.writeFile(marker, "");
  return own;
}

export function sharedEntries({ host }: FleetStore, shared: string): string[] {
  return host.disk.list(shared).filter((name) => name !== AGENTS);
}

/** The ids of the sessions that the agent began. */
function sessionsOf(store: FleetStore, agent: string): Set<string> {
  const ids = [...store.ledger.find(fleetKey.agent(agent))].flatMap(({ event }) => sessionIdOf(event) ?? []);
  return new Set([...new Set(ids)].filter((id) => (sessionFacts(store, id).agent ?? agent) === agent));
}

/** Containers wrote these, so no link is followed. */
function filesIn(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return path === AGENTS ? [] : filesIn(root, path);
    return entry.isFile() ? path : [];
  });
}
