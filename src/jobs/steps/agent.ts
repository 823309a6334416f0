import { dirname } from "node:path";
import type { RunRequest } from "../../adapters/processes/gate.js";
import { unenforceableRestriction } from "../../config/restrictions.js";
import { RunStartError } from "../../errors/runs.js";
import type { JobStarted } from "../../events/job.js";
import { contain } from "../../runtimes/containers/invocation.js";
import { METADATA_FILE } from "../../runtimes/containers/mounts.js";
import type { FileAccess } from "../../runtimes/program.js";
import { PROGRAMS } from "../../runtimes/programs.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { notePrivateFiles } from "../../state/private-files.js";
import { bestEffort } from "../../store/cache-file.js";
import { agentEnvironment, hiddenFiles } from "../confinement.js";
import { announceMetadataFile, METADATA_VARIABLE, outsideMetadataPath } from "../metadata-file.js";
import type { JobPlan } from "../plan.js";
import { containerTranscriptsOf } from "../transcripts/location.js";
import { withWorkItems } from "../work-items.js";
import type { JobSetup } from "./setup.js";
import { jobVariables } from "./setup.js";

/** The agent's program, ready to spawn. */
export type AgentCommand = Pick<JobStarted, "session" | "container"> & { run: RunRequest };

/** Returns the command, or why it cannot be run. For a remote job, it returns neither. */
export async function prepareAgent(
  store: FleetStore,
  plan: JobPlan,
  setup: JobSetup,
): Promise<AgentCommand | { obstacle?: string }> {
  const { disk } = store.host;
  const { jobId, folder, config, capUsd } = setup;
  const agent = plan.agent.config;
  const { cwd } = plan.facts;
  const outsidePath = outsideMetadataPath(plan, jobId);
  const metadataFolder = outsidePath && dirname(outsidePath);
  const metadataFile = agent.docker?.enabled ? METADATA_FILE : outsidePath;
  notePrivateFiles(store, jobId, metadataFolder);
  const obstacle = unenforceableRestriction(agent, config.fleet)?.reason ?? plan.obstacle;
  if (obstacle || plan.facts.remote) return { obstacle };
  if (!bestEffort(() => disk.stat(cwd))?.isDirectory) {
    return { obstacle: `its working directory ${cwd} does not exist, or is not a folder` };
  }

  const program = PROGRAMS[agent.runtime];
  const variables = jobVariables(plan, setup, metadataFile);
  // A model's file tools do not fill in variables.
  const withMetadataPath = (text: string | undefined) =>
    program.protocol ? text?.replaceAll(`$${METADATA_VARIABLE}`, () => variables[METADATA_VARIABLE]) : text;
  try {
    announceMetadataFile(store, plan, folder);
    if (metadataFolder) disk.makeDirectory(metadataFolder);
    const env = { ...(await agentEnvironment(plan.env, config, agent, plan.tokenVariables)), ...variables, PWD: cwd };
    const containerTranscripts = containerTranscriptsOf(store, agent);
    // Nothing confines a command on the host.
    const { hidden, dotenvFile }: FileAccess = metadataFile ? hiddenFiles(store, config, env, cwd) : { hidden: [] };
    const request = {
      agent: { ...agent, system_prompt: withMetadataPath(agent.system_prompt) },
      from: plan.from,
      ...{ cwd, env, folder, disk, capUsd, containerTranscripts, hidden, dotenvFile, metadataFile, metadataFolder },
    };
    const invocation = await program.invoke(request);
    if ("obstacle" in invocation) return invocation;
    const command = containerTranscripts
      ? contain(invocation.argv, request, { jobId, variables, hidden })
      : { argv: invocation.argv, env, container: undefined };
    if ("obstacle" in command) return command;

    const stdin = withWorkItems(withMetadataPath(plan.prompt) ?? program.defaultPrompt, plan.facts.workItems) ?? "";
    const files = { folder, stdin, relayOutput: !program.protocol, maxOutputBytes: plan.facts.maxOutputBytes };
    const run = { argv: command.argv, cwd, env: command.env, files };
    return { run, session: invocation.session, container: command.container };
  } catch (error) {
    return { obstacle: RunStartError.from(error).message };
  }
}
