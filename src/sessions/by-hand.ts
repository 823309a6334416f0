import { spawn } from "node:child_process";
import { once } from "node:events";
import { matchAgent } from "../config/agent-names.js";
import { obstacleToChat } from "../config/restrictions.js";
import { FleetManagerError } from "../errors/base.js";
import { agentEnvironment, hiddenFiles } from "../jobs/confinement.js";
import type { Fleet } from "../jobs/fleet.js";
import type { StoreInput } from "../runtimes/claude/invocation.js";
import { terminalCommand } from "../runtimes/claude/terminal.js";
import { inputFile } from "../runtimes/program.js";
import { withPrivateFolder } from "../state/private-files.js";
import { holdSession } from "./hold.js";
import { type AgentSession, findSession, sessionsAcross } from "./lookup.js";
import { Sessions } from "./sessions.js";

/** `target` is an agent's name or a session's id. */
export function sessionToResume(fleet: Fleet, agentName: string | undefined, target: string | undefined): AgentSession {
  const named = target === undefined ? undefined : matchAgent(fleet.loaded.agents, target);
  const agent = named ?? agentName;
  const sessions = new Sessions(fleet);
  if (target !== undefined && !named) return findSession(fleet, sessions, agent, target);
  const all = sessionsAcross(fleet, sessions, agent);
  // In a directory that agents share, an agent's own newest session comes before a neighbour's.
  const picked = (agent && all.find(({ session }) => session.agentName === agent)) || all[0];
  if (picked) return picked;
  throw new FleetManagerError("There is no session to resume.", { code: "SESSION_NOT_FOUND" });
}

/** Without `storeInput`, the command leaves out the system prompt and MCP servers, which need private files. */
export function resumeCommand(
  { env, store, loaded }: Fleet,
  { agent, session }: AgentSession,
  storeInput: StoreInput = () => undefined,
): [program: string, ...parameters: string[]] {
  const obstacle = obstacleToChat(agent);
  if (obstacle) throw new FleetManagerError(`The session cannot be resumed: ${obstacle}.`);
  const access = hiddenFiles(store, loaded.config, env, session.workingDirectory);
  const command = terminalCommand(agent, session.sessionId, { access, env, storeInput });
  if (!command) throw new FleetManagerError("`claude` is not on PATH.");
  return command;
}

/** Runs Claude Code on this process's terminal, with the session locked. Returns its exit status. */
export async function resumeByHand(fleet: Fleet, picked: AgentSession, onStart: () => void): Promise<number> {
  const { sessionId, workingDirectory: cwd } = picked.session;
  const { disk } = fleet.store.host;
  const release = await holdSession(fleet, picked.agent.qualifiedName, sessionId);
  try {
    const env = await agentEnvironment(fleet.env, fleet.loaded.config, picked.agent);
    return await withPrivateFolder(fleet.store, async (folder) => {
      const [program, ...parameters] = resumeCommand(fleet, picked, (name, content) =>
        inputFile({ disk, folder }, name, content),
      );
      onStart();
      const [code] = await once(spawn(program, parameters, { cwd, env, stdio: "inherit" }), "exit");
      return code ?? 1;
    });
  } finally {
    await release();
  }
}
