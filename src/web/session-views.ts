import type { OverviewContext } from "../audit/overview/context.js";
import { findSession, pickSession, sessionsAcross } from "../sessions/lookup.js";
import { Sessions } from "../sessions/sessions.js";
import type { Backend } from "./backend.js";
import type { Query } from "./query.js";

// Transcripts are not in a ledger, so a past moment shows the current ones without anything written later.

const MOST_SESSIONS = 50;
const MOST_MESSAGES = 500;

export async function sessionsView(
  { isPast, host }: OverviewContext,
  { agent = "" }: Query,
  { fixture, readFleet }: Backend,
) {
  const found = fixture
    ? (fixture.sessions ?? []).filter(({ session }) => session.agentName === agent)
    : await readFleet(async (fleet) =>
        fleet.loaded.agents.has(agent)
          ? sessionsAcross(fleet, new Sessions(fleet), agent, { limit: MOST_SESSIONS })
          : [],
      );
  return found
    .map(({ session }) => session)
    .filter(({ lastModified }) => !isPast || Date.parse(lastModified) <= host.clock.now());
}

export async function sessionView(
  { isPast, host }: OverviewContext,
  { agent = "", id = "" }: Query,
  { fixture, readFleet }: Backend,
) {
  const { session, messages } = fixture
    ? pickSession(fixture.sessions ?? [], id)
    : await readFleet(async (fleet) => {
        const sessions = new Sessions(fleet);
        const picked = findSession(fleet, sessions, agent, id);
        return { session: picked.session, messages: sessions.messages(picked.agent, picked.session.sessionId) };
      });
  const visible = messages.filter(({ timestamp = "" }) => !isPast || !(Date.parse(timestamp) > host.clock.now()));
  return { session, messages: visible.slice(-MOST_MESSAGES), earlier: Math.max(0, visible.length - MOST_MESSAGES) };
}
