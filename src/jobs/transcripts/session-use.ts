import { FleetManagerError } from "../../errors/base.js";
import type { FleetState } from "../../projections/fleet-state.js";
import { jobInSession } from "../../projections/running-jobs.js";
import type { FleetStore } from "../../state/fleet-store.js";

// Two programs in one chat session would interleave their turns in its transcript.

/** Who is writing to the session, worded as a clause. */
export function userOfSession({ host }: FleetStore, state: FleetState, sessionId: string): string | undefined {
  const jobId = jobInSession(state, sessionId);
  if (jobId) return `job ${jobId} is still running in that chat session`;
  const holder = state.chats?.find((chat) => chat.sessionId === sessionId)?.process;
  return holder && host.processes.liveness(holder) !== "dead"
    ? `pid ${holder.pid} has that chat session open`
    : undefined;
}

export function refuseIfInUse(store: FleetStore, state: FleetState, sessionId: string): void {
  const user = userOfSession(store, state, sessionId);
  if (user) throw new FleetManagerError(`Session ${sessionId} is in use: ${user}.`, { code: "SESSION_IN_USE" });
}
