import type { ResolvedAgent } from "../config/types.js";
import { FleetManagerError } from "../errors/base.js";
import { listSome } from "../errors/list-some.js";
import { CAPABILITIES } from "../events/runtime.js";
import type { Fleet } from "../jobs/fleet.js";
import type { DiscoveredSession, SessionFilter, Sessions } from "./sessions.js";

export interface AgentSession {
  agent: ResolvedAgent;
  session: DiscoveredSession;
}

/** Everything that is shown about one session. */
export interface RecordedSession {
  session: DiscoveredSession;
  usage: ReturnType<Sessions["usage"]>;
  messages: ReturnType<Sessions["messages"]>;
}

/** The sessions of one agent or of all, newest first. A session in a shared directory belongs to the agent that started it. */
export function sessionsAcross(
  fleet: Fleet,
  sessions: Sessions,
  agentName?: string,
  filter: SessionFilter = {},
): AgentSession[] {
  const { agents, config } = fleet.loaded;
  const chosen =
    agentName === undefined
      ? config.agents.filter(({ runtime }) => CAPABILITIES[runtime].listsSessions)
      : [fleet.agent(agentName).config];
  const folderKey = ({ working_directory, docker, qualifiedName }: ResolvedAgent) =>
    docker?.enabled ? qualifiedName : working_directory;
  const onePerFolder = new Map(chosen.toReversed().map((agent) => [folderKey(agent), agent]));
  const found = [...onePerFolder.values()].flatMap((first) =>
    sessions.list(first, filter).map((session) => {
      const creator = agents.get(session.agentName ?? "")?.config;
      return { agent: creator && folderKey(creator) === folderKey(first) ? creator : first, session };
    }),
  );
  return found
    .sort((a, b) => Date.parse(b.session.lastModified) - Date.parse(a.session.lastModified))
    .slice(0, filter.limit);
}

export function findSession(fleet: Fleet, sessions: Sessions, agentName: string | undefined, id: string): AgentSession {
  return pickSession(sessionsAcross(fleet, sessions, agentName, { idPrefix: id }), id);
}

/** The session that has this id, or the only one whose id has this prefix. */
export function pickSession<Found extends { session: DiscoveredSession }>(all: Found[], id: string): Found {
  const matches = all.filter(({ session }) => id && session.sessionId.startsWith(id));
  const picked = matches.length === 1 ? matches[0] : matches.find(({ session }) => session.sessionId === id);
  if (picked) return picked;
  const ids = matches.map(({ session }) => session.sessionId);
  const message =
    ids.length > 0 ? `"${id}" starts more than one session's id: ${listSome(ids)}.` : `Session "${id}" not found.`;
  throw new FleetManagerError(message, { code: "SESSION_NOT_FOUND" });
}
