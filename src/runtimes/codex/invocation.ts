import { findProgram } from "../../adapters/processes/find-program.js";
import { trackedText } from "../../adapters/tracked-text.js";
import type { ResolvedAgent } from "../../config/types.js";
import type { JobSession } from "../../events/job.js";
import { type Invocation, type InvocationRequest, inputFile } from "../program.js";
import { findRollout, rolloutFolder, rolloutUsage } from "./rollouts.js";

export const INSTALL_CODEX = "npm install -g @openai/codex";

export async function invokeCodex(request: InvocationRequest): Promise<Invocation> {
  const { agent, cwd, env, disk, from, containerTranscripts } = request;
  const program = containerTranscripts ? "codex" : findProgram("codex", env.PATH);
  if (!program) return { obstacle: `\`codex\` is not on PATH. Install it with \`${INSTALL_CODEX}\`` };
  const folder = containerTranscripts ?? rolloutFolder(cwd, env);
  const transcript = from && findRollout(disk, folder, from.sessionId);
  if (from && !transcript) return { obstacle: `Codex has no transcript of session ${from.sessionId}` };

  const session: JobSession = { folder, from: from?.sessionId };
  if (transcript && !from.fork)
    Object.assign(session, { id: from.sessionId, transcript, usageBefore: rolloutUsage(disk, transcript) });
  const instructions = inputFile(request, "system-prompt", agent.system_prompt);
  const argv = [
    ...[program, "exec", "--json", "--skip-git-repo-check", ...(await sandboxArguments(request))],
    // Nobody is there to approve a command.
    '--config=approval_policy="never"',
    ...(agent.model ? [`--model=${agent.model}`] : []),
    ...(instructions ? [`--config=model_instructions_file=${JSON.stringify(instructions)}`] : []),
    ...(from ? [from.fork ? "fork" : "resume", from.sessionId] : []),
    "-",
  ];
  return { argv, session };
}

async function sandboxArguments(request: InvocationRequest) {
  const { agent, env, disk, hidden, dotenvFile, metadataFile, containerTranscripts } = request;
  const sandbox = sandboxFor(agent);
  // In a container the mounts hide files. Without a sandbox, nothing can hide them.
  if (containerTranscripts || sandbox === "danger-full-access") return [`--sandbox=${sandbox}`];
  const { permissionProfile } = await import("./config.js");
  const isInGit = (path: string) => path === dotenvFile && trackedText(path) === String(disk.readFile(path));
  // For a path that does not exist, Codex would show an empty file in the workspace.
  const access = { hidden: hidden.filter((path) => disk.stat(path) && !isInGit(path)), metadataFile };
  return permissionProfile(sandbox === "workspace-write", access, env);
}

function sandboxFor({ permission_mode: mode = "acceptEdits" }: ResolvedAgent): string {
  if (mode === "bypassPermissions") return "danger-full-access";
  return mode === "acceptEdits" || mode === "auto" ? "workspace-write" : "read-only";
}
