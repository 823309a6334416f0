import { PROGRAMS } from "../../adapters/agents/programs.js";
import { contain } from "../../adapters/containers/invocation.js";
import type { Gate } from "../../adapters/processes/gate.js";
import { RUN_VARIABLE, spawnFault } from "../../adapters/processes/run.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import { resolvePath } from "../../config/environment.js";
import { unenforceableRestriction } from "../../config/restrictions.js";
import { clusterSecretVariable, WEB_TOKEN_VARIABLE, webhookSecretVariable } from "../../config/tokens.js";
import type { ResolvedConfig } from "../../config/types.js";
import type { JobStarted } from "../../events/job.js";
import { bestEffort } from "../../store/cache-file.js";
import { containerTranscriptsOf } from "../sessions/containers.js";
import type { FleetStore } from "../store.js";
import type { JobPlan } from "./plan.js";
import { withWorkItems } from "./work-items.js";

/** What a launch has settled before it spawns anything. */
export interface Setup {
  jobId: string;
  folder: RunFolder;
  config: ResolvedConfig;
  party: string;
  capUsd?: number;
}

type Preparation = Pick<JobStarted, "session" | "process" | "container"> & { gate?: Gate; obstacle?: string };

/** Spawns a job's program behind its gate, or says why it cannot be run. */
export async function prepare(store: FleetStore, plan: JobPlan, setup: Setup): Promise<Preparation> {
  const { disk, processes } = store.host;
  const { jobId, folder, config, capUsd } = setup;
  const agent = plan.agent.config;
  const { cwd } = plan.facts;
  const obstacle = unenforceableRestriction(agent, config.fleet)?.reason ?? plan.obstacle;
  if (obstacle || plan.facts.remote) return { obstacle };
  if (!bestEffort(() => disk.stat(cwd))?.isDirectory) {
    return { obstacle: `its working directory ${cwd} does not exist, or is not a folder` };
  }

  const program = PROGRAMS[agent.runtime];
  const env = environmentOf(plan, setup);
  try {
    const containerTranscripts = containerTranscriptsOf(store, agent);
    const request = { agent, cwd, env, folder, disk, from: plan.from, capUsd, containerTranscripts };
    const invocation = program.invoke(request);
    if ("obstacle" in invocation) return invocation;
    const { credentials_file, tls } = config.fleet.cluster ?? {};
    const secretFiles = [".env", credentials_file, tls?.key_file].flatMap((path) =>
      path ? resolvePath(config.configDir, path, env) : [],
    );
    const hidden = [store.stateDir, ...secretFiles];
    const command = containerTranscripts
      ? contain(invocation.argv, request, { jobId, variables: ownVariables(plan, setup), hidden })
      : { argv: invocation.argv, env, container: undefined };
    if ("obstacle" in command) return command;

    const stdin = withWorkItems(plan.prompt ?? program.defaultPrompt, plan.facts.workItems) ?? "";
    const files = { folder, stdin, relayOutput: !program.protocol };
    const gate = await store.host.spawnGated({ argv: command.argv, cwd, env: command.env, files });
    const process = processes.identify(gate.pid);
    if (!process) return { gate, obstacle: "its wrapper died at once" };
    return { gate, process, session: invocation.session, container: command.container };
  } catch (error) {
    return { obstacle: spawnFault(error) };
  }
}

export function environmentOf(plan: JobPlan, setup: Setup): NodeJS.ProcessEnv {
  // CLAUDECODE says "you are inside Claude Code", which is untrue of a job even when an agent started the fleet.
  const env = { ...plan.env, ...ownVariables(plan, setup), PWD: plan.facts.cwd, CLAUDECODE: undefined };
  // With any of these, a job could start others.
  const { fleet } = setup.config;
  const withheld = [clusterSecretVariable(fleet.cluster), webhookSecretVariable(fleet), WEB_TOKEN_VARIABLE].flatMap(
    (name) => (name ? [[name, undefined]] : []),
  );
  return { ...env, ...Object.fromEntries(withheld) };
}

function ownVariables({ agent, facts }: JobPlan, { jobId, party }: Setup) {
  return {
    [RUN_VARIABLE]: jobId,
    HERDBOOK_AGENT: agent.config.qualifiedName,
    HERDBOOK_SCHEDULE: facts.schedule,
    FLEET_OWNER: party,
  };
}
