import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { findClaude } from "../../adapters/agents/claude-binary.js";
import { claudeArguments } from "../../adapters/agents/claude-invocation.js";
import { inputFile } from "../../adapters/agents/program.js";
import { RunFolder } from "../../adapters/processes/run-folder.js";
import { obstacleToChat } from "../../config/restrictions.js";
import { FleetManagerError } from "../../errors/base.js";
import { matchAgent } from "../../fleet/agent-names.js";
import type { Fleet } from "../../fleet/fleet.js";
import { type AgentSession, pickSession, sessionsAcross } from "../../fleet/sessions/lookup.js";
import { Sessions } from "../../fleet/sessions/sessions.js";
import { holdSession } from "../../fleet/sessions/use.js";
import type { FleetOptions } from "../open.js";
import { note, plain, printJson } from "../terminal.js";
import { withFleet } from "../with-fleet.js";

/** With `--json` it only says what it would run, leaving out the private files of a system prompt and MCP servers. */
export function resume(options: FleetOptions & { agent?: string }, target?: string): Promise<number> {
  return withFleet(options, "sessions resume", async (fleet) => {
    const { agent, session } = pick(fleet, options.agent, target);
    const { sessionId, workingDirectory: cwd } = session;
    const obstacle = obstacleToChat(agent);
    if (obstacle) throw new FleetManagerError(`The session cannot be resumed: ${obstacle}.`);
    const program = findClaude("cli", fleet.env) ?? findClaude("sdk", fleet.env);
    if (!program) throw new FleetManagerError("`claude` is not on PATH.");
    const parametersWith = (fileOf: Parameters<typeof claudeArguments>[1]) => [
      ...claudeArguments(agent, fileOf),
      "--resume",
      sessionId,
    ];
    if (options.json) {
      printJson({ command: [program, ...parametersWith(() => undefined)], workingDirectory: cwd });
      return 0;
    }

    const { disk } = fleet.store.host;
    const release = await holdSession(fleet, agent.qualifiedName, sessionId);
    const folder = new RunFolder(disk, join(fleet.store.stateDir, "cache", `resume-${sessionId}`));
    try {
      disk.makeDirectory(folder.path);
      const parameters = parametersWith((name, content) => inputFile({ disk, folder }, name, content));
      note(plain(`Resuming in ${cwd}, with the settings of ${agent.qualifiedName}`));
      // Ctrl-C is for Claude Code, which shares the terminal.
      process.on("SIGINT", () => {});
      const [code] = await once(spawn(program, parameters, { cwd, env: fleet.env, stdio: "inherit" }), "exit");
      return code ?? 1;
    } finally {
      disk.remove(folder.path);
      await release();
    }
  });
}

/** `target` is an agent's name or a session's id. */
function pick(fleet: Fleet, agentOption: string | undefined, target: string | undefined): AgentSession {
  const named = target === undefined ? undefined : matchAgent(fleet.loaded.agents, target);
  const agent = named ?? agentOption;
  const all = sessionsAcross(fleet, new Sessions(fleet), agent);
  if (target !== undefined && !named) return pickSession(all, target);
  // In a directory that agents share, an agent's own newest session comes before a neighbour's.
  const picked = (agent && all.find(({ session }) => session.agentName === agent)) || all[0];
  if (picked) return picked;
  throw new FleetManagerError("There is no session to resume.", { code: "SESSION_NOT_FOUND" });
}
