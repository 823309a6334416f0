import type { FleetEvent } from "../events/fleet.js";
import type { Fleet } from "../jobs/fleet.js";
import { refuseIfInUse } from "../jobs/transcripts/session-use.js";

/** Locks the session until the returned function is called, or this process dies. */
export async function holdSession(
  { store, watcher }: Fleet,
  agent: string,
  sessionId: string,
): Promise<() => Promise<void>> {
  const { ledger, host } = store;
  const closed = (chat: { agent: string; sessionId: string }): FleetEvent => ({
    type: "session.closed",
    agent: chat.agent,
    sessionId: chat.sessionId,
  });
  await watcher.adoptOrphans();
  await ledger.commit((state) => {
    refuseIfInUse(store, state, sessionId);
    const abandoned = state.chats?.filter((chat) => host.processes.liveness(chat.process) === "dead") ?? [];
    return [...abandoned.map(closed), { type: "session.opened", agent, sessionId, process: host.processes.self }];
  });
  let released: Promise<unknown> | undefined;
  return async () => {
    released ??= ledger.commit(() => [closed({ agent, sessionId })]);
    await released;
  };
}
