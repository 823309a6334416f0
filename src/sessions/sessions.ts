import { realDirectory } from "../adapters/real-directory.js";
import { checkSessionId, isSessionId, transcriptFolder, transcriptPath } from "../adapters/transcripts/location.js";
import type { ChatMessage } from "../adapters/transcripts/messages.js";
import { readMessages, type TranscriptSummary } from "../adapters/transcripts/summary.js";
import type { ResolvedAgent } from "../config/types.js";
import { FleetManagerError, InvalidArgumentError } from "../errors/base.js";
import { CAPABILITIES } from "../events/runtime.js";
import type { Fleet } from "../jobs/fleet.js";
import { containerTranscriptsOf } from "../jobs/transcripts/location.js";
import { refuseIfInUse } from "../jobs/transcripts/session-use.js";
import { entryIn } from "../projections/entry.js";
import { sessionFacts } from "../state/session-facts.js";
import { bestEffort } from "../store/cache-file.js";
import { withFile } from "../store/disk.js";
import { FolderCache } from "./folder-cache.js";

export interface DiscoveredSession {
  sessionId: string;
  lastModified: string;
  customName?: string;
  /** This and `lastAssistant` have up to 2,000 characters. */
  firstPrompt?: string;
  lastAssistant?: string;
  messageCount?: number;
  createdByJobId?: string;
  /** The agent of the job that began it. Agents that share a directory share its sessions. */
  agentName?: string;
  workingDirectory: string;
}

export interface SessionUsage {
  /** How full the context window was at the last turn. */
  inputTokens: number;
  turnCount: number;
  hasData: boolean;
}

export interface SessionFilter {
  limit?: number;
  idPrefix?: string;
}

/** Where an agent's transcripts are, and how to tell them from others in the same folder. */
interface AgentTranscripts {
  cache: FolderCache;
  directory: string;
  owns(sessionId: string, summary: TranscriptSummary): boolean;
}

const LONGEST_NAME = 1000;

/** The Claude Code chat sessions of a fleet's agents, which are those of their working directories. */
export class Sessions {
  readonly #caches = new Map<string, FolderCache>();

  constructor(private readonly fleet: Fleet) {}

  /** Newest first. Every file is looked at on every call, so the list is never stale. */
  list(
    agent: ResolvedAgent,
    { limit = Number.POSITIVE_INFINITY, idPrefix = "" }: SessionFilter = {},
  ): DiscoveredSession[] {
    const transcripts = this.#transcriptsOf(agent);
    if (!transcripts) return [];
    const { cache, directory, owns } = transcripts;
    if (!idPrefix) cache.load();
    const files = this.#filesIn(cache.folder, idPrefix);
    const sessions: DiscoveredSession[] = [];
    for (const { sessionId, info } of files) {
      if (sessions.length >= limit) break;
      const summary = cache.summaryOf(sessionId, info);
      const isSubagentOnly = summary?.hasSidechain && summary.messageCount === 0;
      if (!summary || isSubagentOnly || !owns(sessionId, summary)) continue;
      const { name, createdByJobId, agent: agentName } = cache.factsOf(sessionId);
      const { firstPrompt, lastAssistant, messageCount } = summary;
      const customName = name === undefined ? summary.title : (name ?? undefined);
      sessions.push({
        sessionId,
        lastModified: summary.modifiedAt,
        customName,
        firstPrompt,
        lastAssistant,
        messageCount,
        createdByJobId,
        agentName,
        workingDirectory: directory,
      });
    }
    if (!idPrefix) cache.keepOnly(files);
    cache.save();
    return sessions;
  }

  messages(agent: ResolvedAgent, sessionId: string): ChatMessage[] {
    const found = this.#find(agent, sessionId);
    return (found && withFile(this.fleet.store.host.disk, found.path, readMessages)) ?? [];
  }

  usage(agent: ResolvedAgent, sessionId: string): SessionUsage {
    const { contextTokens, turnCount = 0 } = this.#find(agent, sessionId)?.summary ?? {};
    return { inputTokens: contextTokens ?? 0, turnCount, hasData: contextTokens !== undefined };
  }

  async delete(agent: ResolvedAgent, sessionId: string): Promise<boolean> {
    const { store, watcher } = this.fleet;
    const found = this.#find(agent, sessionId);
    if (!found) return false;
    await watcher.adoptOrphans();
    await store.ledger.commit((state) => {
      refuseIfInUse(store, state, sessionId);
      return [{ type: "session.deleted", agent: agent.qualifiedName, sessionId }];
    });
    store.host.disk.remove(found.path);
    // The transcripts of its subagents.
    store.host.disk.remove(found.path.replace(/\.jsonl$/, ""));
    return true;
  }

  async rename(agent: ResolvedAgent, sessionId: string, customName: string | null): Promise<void> {
    checkSessionId(sessionId);
    const given = customName ?? "";
    if (typeof given !== "string" || given.length > LONGEST_NAME) {
      throw new InvalidArgumentError(`A session's name must be text of up to ${LONGEST_NAME} characters, or null.`);
    }
    const name = given.trim() || undefined;
    const { store } = this.fleet;
    await store.ledger.commit(() =>
      sessionFacts(store, sessionId).name === (name ?? null)
        ? []
        : [{ type: "session.named", agent: agent.qualifiedName, sessionId, name }],
    );
  }

  /** Only needed for a file that was rewritten with the same size and time, since `list` detects every append. */
  invalidate(agent: ResolvedAgent): void {
    this.#transcriptsOf(agent)?.cache.forgetSummaries();
  }

  #find(agent: ResolvedAgent, sessionId: string): { path: string; summary: TranscriptSummary } | undefined {
    checkSessionId(sessionId);
    const transcripts = this.#transcriptsOf(agent);
    if (!transcripts) return undefined;
    const path = transcriptPath(transcripts.cache.folder, sessionId);
    const info = this.fleet.store.host.disk.stat(path);
    if (!info?.isFile) return undefined;
    const summary = transcripts.cache.summaryOf(sessionId, info);
    if (!summary) throw new FleetManagerError(`The transcript ${path} cannot be read.`);
    return transcripts.owns(sessionId, summary) ? { path, summary } : undefined;
  }

  #transcriptsOf(agent: ResolvedAgent): AgentTranscripts | undefined {
    const { store, env } = this.fleet;
    const directory = agent.working_directory;
    const { hasSessions, listsSessions } = CAPABILITIES[agent.runtime];
    // An agent with no sessions of its own still shows those that Claude Code has in its directory.
    if (!directory || (hasSessions && !listsSessions)) return undefined;
    const folder = containerTranscriptsOf(store, agent) ?? transcriptFolder(directory, env);
    const cache = entryIn(this.#caches, folder, () => new FolderCache(store, folder));
    cache.catchUp();
    const real = realDirectory(directory);
    // Every container works in /workspace, so for a container the ledger says which agent owns a session. On the host,
    // the directories named in the transcript decide, since `a.b`, `a_b` and `a/b` share a transcript folder.
    const owns: AgentTranscripts["owns"] = agent.docker?.enabled
      ? (sessionId) => (cache.factsOf(sessionId).agent ?? agent.qualifiedName) === agent.qualifiedName
      : (_, { directories }) =>
          directories.length === 0 || directories.includes(real) || directories.includes(directory);
    return { cache, directory, owns };
  }

  #filesIn(folder: string, idPrefix: string) {
    const { disk } = this.fleet.store.host;
    const files = [];
    for (const name of disk.list(folder)) {
      const sessionId = name.slice(0, -".jsonl".length);
      if (!name.startsWith(idPrefix) || !name.endsWith(".jsonl") || !isSessionId(sessionId)) continue;
      const info = bestEffort(() => disk.stat(`${folder}/${name}`));
      if (info?.isFile) files.push({ sessionId, info });
    }
    return files.sort((a, b) => b.info.modifiedMs - a.info.modifiedMs);
  }
}
