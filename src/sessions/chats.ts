import { randomUUID } from "node:crypto";
import { resolvePath } from "../config/environment.js";
import { obstacleToChat } from "../config/restrictions.js";
import type { ResolvedAgent } from "../config/types.js";
import { FleetManagerError, InvalidArgumentError } from "../errors/base.js";
import { StreamingSessionUnsupportedError } from "../errors/fleet.js";
import { agentEnvironment, hiddenFiles } from "../jobs/confinement.js";
import type { Fleet } from "../jobs/fleet.js";
import type { ChatSession, ChatSessionOptions } from "../runtimes/chat-types.js";
import { PROGRAMS } from "../runtimes/programs.js";
import { withPrivateFolder } from "../state/private-files.js";
import { holdSession } from "./hold.js";

/** The live chat sessions that one manager has open. They are not jobs, and take no concurrency slot. */
export class Chats {
  readonly #open = new Set<Promise<ChatSession>>();

  open(fleet: Fleet, agent: ResolvedAgent, options: ChatSessionOptions): Promise<ChatSession> {
    const forget = () => void this.#open.delete(opening);
    const opening = open(fleet, agent, options, forget);
    this.#open.add(opening);
    opening.catch(forget);
    return opening;
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled(Array.from(this.#open, async (opening) => (await opening).close()));
  }
}

async function open(fleet: Fleet, agent: ResolvedAgent, options: ChatSessionOptions, forget: () => void) {
  const { store, env } = fleet;
  const { disk } = store.host;
  const { openChat, findTranscript } = PROGRAMS[agent.runtime];
  const unsupported = (reason: string) => new StreamingSessionUnsupportedError(agent.qualifiedName, reason);
  if (!openChat) throw unsupported(`its runtime is ${agent.runtime}, and live sessions are Claude Code's`);
  const obstacle = obstacleToChat(agent);
  if (obstacle) throw unsupported(obstacle);
  const cwd = resolvePath(".", options.workingDirectory ?? agent.working_directory ?? ".", env);
  if (!disk.stat(cwd)?.isDirectory) throw new InvalidArgumentError(`The working directory ${cwd} does not exist.`);
  if (options.resume && !findTranscript?.(options.resume, { cwd, env, disk })) {
    throw new FleetManagerError(`Claude Code has no transcript of session ${options.resume}.`, {
      code: "SESSION_NOT_FOUND",
    });
  }
  const sessionId = options.resume || randomUUID();
  const release = await holdSession(fleet, agent.qualifiedName, sessionId);
  const onClosed = () => release().finally(forget);
  try {
    const { config } = fleet.loaded;
    const confined = { env: await agentEnvironment(env, config, agent), ...hiddenFiles(store, config, env, cwd) };
    return await withPrivateFolder(store, (folder) =>
      openChat(store.host, { ...options, ...confined, agent, cwd, folder, sessionId, onClosed }),
    );
  } catch (error) {
    await release();
    throw error;
  }
}
