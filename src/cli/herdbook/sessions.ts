import {
  type AgentSession,
  findSession,
  pickSession,
  type RecordedSession,
  sessionsAcross,
} from "../../sessions/lookup.js";
import { type DiscoveredSession, Sessions } from "../../sessions/sessions.js";
import { fields, localTime, relativeTime, table } from "../shared/format.js";
import { colors, confirm, oneLine, plain, print, printJson } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import { type FleetOptions, notRecorded } from "./support/open.js";
import { withFleet } from "./support/with-fleet.js";

interface SessionOptions extends FleetOptions {
  agent?: string;
}

export async function list(options: SessionOptions & { limit: number; verbose?: boolean }): Promise<void> {
  const found: { session: DiscoveredSession }[] =
    recordedSessions(options)?.slice(0, options.limit) ??
    (await withFleet(options, "sessions", async (fleet) =>
      sessionsAcross(fleet, new Sessions(fleet), options.agent, { limit: options.limit }),
    ));
  if (options.json) return printJson({ sessions: found.map(({ session }) => session) });
  const rows = found.map(({ session }) => [
    session.sessionId,
    session.agentName,
    relativeTime(session.lastModified),
    session.messageCount,
    ...(options.verbose ? [session.createdByJobId, session.workingDirectory] : []),
    oneLine(session.customName ?? session.firstPrompt ?? "", 60),
  ]);
  const header = ["SESSION", "AGENT", "CHANGED", "MESSAGES", ...(options.verbose ? ["JOB", "DIRECTORY"] : []), "NAME"];
  print(rows.length > 0 ? table(header, rows) : "No sessions yet.");
}

function recordedSessions({ agent }: SessionOptions): RecordedSession[] | undefined {
  const all = world.fixture && (world.fixture.sessions ?? notRecorded("config that loads"));
  return all?.filter(({ session }) => agent === undefined || session.agentName === agent);
}

function withSession<Result>(
  options: SessionOptions,
  command: string,
  id: string,
  work: (picked: AgentSession, sessions: Sessions) => Promise<Result>,
): Promise<Result> {
  return withFleet(options, `sessions ${command}`, (fleet) => {
    const sessions = new Sessions(fleet);
    return work(findSession(fleet, sessions, options.agent, id), sessions);
  });
}

export async function show(options: SessionOptions, id: string): Promise<void> {
  const recorded = recordedSessions(options);
  const { session, usage, messages } = recorded
    ? pickSession(recorded, id)
    : await withSession(options, "show", id, async ({ agent, session }, sessions) => ({
        session,
        usage: sessions.usage(agent, session.sessionId),
        messages: sessions.messages(agent, session.sessionId),
      }));
  if (options.json) return printJson({ session, usage, messages });
  const context = usage.hasData ? `${usage.inputTokens} tokens` : undefined;
  const { sessionId: Session, customName: Name, agentName: Agent, createdByJobId: Job } = session;
  print(fields({ Session, Name, Agent, Job, Turns: usage.turnCount, Context: context }));
  for (const { role, content, timestamp = "" } of messages) {
    const time = Number.isNaN(Date.parse(timestamp)) ? "" : colors.stdout.dim(` ${localTime(timestamp)}`);
    print(`\n${colors.stdout.bold(role)}${time}\n${plain(content).trimEnd().replace(/^/gm, "  ")}`);
  }
}

export function rename(options: SessionOptions, id: string, name: string): Promise<void> {
  return withSession(options, "rename", id, async ({ agent, session: { sessionId } }, sessions) => {
    await sessions.rename(agent, sessionId, name);
    const customName = name.trim() || null;
    if (options.json) printJson({ success: true, sessionId, customName });
    else print(customName ? `Named ${sessionId} "${oneLine(customName)}".` : `Cleared the name of ${sessionId}.`);
  });
}

export function remove(options: SessionOptions & { yes?: boolean }, id: string): Promise<number> {
  return withSession(options, "delete", id, async ({ agent, session: { sessionId } }, sessions) => {
    const success =
      (await confirm(`Delete the transcript of ${sessionId} for good?`, options)) &&
      (await sessions.delete(agent, sessionId));
    if (options.json) printJson({ success, sessionId });
    else print(success ? `Deleted ${sessionId}.` : "Nothing was deleted.");
    return success ? 0 : 1;
  });
}
