import { randomInt } from "node:crypto";
import type { InvocationRequest } from "../../adapters/agents/program.js";
import { PROGRAMS } from "../../adapters/agents/programs.js";
import type { Gate } from "../../adapters/processes/gate.js";
import { RUN_VARIABLE } from "../../adapters/processes/run.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import { checkCapacity, type StartJob, startJob } from "../../commands/jobs.js";
import type { Occurrence } from "../../commands/schedules.js";
import { unenforceableRestriction } from "../../config/restrictions.js";
import type { LoadedAgent } from "../../config/types.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { FleetManagerStateDirError } from "../../errors/fleet.js";
import { CommitOutcomeUnknownError } from "../../errors/ledger.js";
import { isoTime } from "../../events/commit.js";
import type { JobStarted } from "../../events/job.js";
import { evolveJob, type Job } from "../../projections/job.js";
import { bestEffort } from "../../store/cache-file.js";
import { userOfSession } from "../sessions/use.js";
import type { FleetStore } from "../store.js";
import { giveUpLease, type LeaseTerms, refuseIfOccupied, takeLease } from "./leases.js";
import type { Watcher } from "./watcher.js";
import { withWorkItems } from "./work-items.js";

export const LARGEST_PROMPT_BYTES = 1024 * 1024;

export interface JobPlan {
  agent: LoadedAgent;
  /** What is recorded of the job, whether or not it can start. */
  facts: Pick<
    JobStarted,
    | "trigger"
    | "schedule"
    | "forkedFrom"
    | "prompt"
    | "promptHasVariables"
    | "promptInFolderOf"
    | "workItems"
    | "cwd"
    | "timeoutMs"
  >;
  /** What the program is given: the recorded prompt with its variables filled in. */
  prompt?: string;
  env: NodeJS.ProcessEnv;
  from?: InvocationRequest["from"];
  bypassLimit?: boolean;
  /** Whether the agent or the caller named the directory, which is what makes a job take a lease by default. */
  namesDirectory: boolean;
  /** Counting what was missed takes time, so it waits until the job is known to have its workspace. */
  occurrence?: () => Occurrence;
}

type Preparation = Pick<JobStarted, "session" | "process"> & { gate?: Gate; obstacle?: string };

/**
 * The one way that a job starts: spawn it behind a gate, take its lease, commit, open the gate.
 * Gives a job that has already ended if it could not start, and nothing if its occurrence was no longer due.
 */
export async function launch(
  store: FleetStore,
  watcher: Watcher,
  plan: JobPlan,
  terms: LeaseTerms,
): Promise<Job | undefined> {
  const { ledger, host } = store;
  const { qualifiedName: agent, runtime } = plan.agent.config;
  const limit = { maxConcurrent: plan.agent.outline.maxConcurrent, bypassLimit: plan.bypassLimit };
  if (!plan.occurrence) {
    // These are judged again below. Refusing now saves a spawn, and keeps an oversized prompt out of the ledger.
    if (promptFault(plan)) throw new InvalidArgumentError(`Cannot start a job: ${promptFault(plan)}.`);
    checkCapacity(ledger.read(), agent, limit);
  }

  await refuseIfOccupied(store, plan.facts.cwd, terms);
  const occurrence = plan.occurrence?.();

  const { jobId, folder } = newJobFolder(store);
  const { gate, obstacle, ...prepared } = await prepare(store, plan, terms.party, jobId, folder);
  const facts = promptFault(plan) ? { ...plan.facts, prompt: undefined } : plan.facts;
  let lease: JobStarted["lease"];
  const abandon = async () => {
    // In this order the wrapper has nowhere to leave an exit file.
    bestEffort(() => host.disk.remove(folder.path));
    gate?.close();
    await giveUpLease(store, lease);
  };

  try {
    const taken = prepared.process ? await takeLease(store, facts.cwd, terms, jobId, prepared.process) : {};
    lease = taken.lease;
    const job = { jobId, agent, runtime, ...facts, ...prepared, lease, watcher: host.processes.self };
    const command: StartJob = { job, ...limit, occurrence, obstacle: obstacle ?? taken.obstacle };
    const commit = await ledger.commit((state, now) => {
      const rival = job.session?.id && userOfSession(store, state, job.session.id);
      return startJob(state, { ...command, obstacle: command.obstacle ?? rival }, now);
    });
    const started = commit?.events.reduce<Job | undefined>(
      (sofar, event) => evolveJob(sofar, event, commit),
      undefined,
    );
    if (gate && started && !started.end) {
      gate.open();
      watcher.watch(jobId, gate.exited);
    } else {
      await abandon();
    }
    return started;
  } catch (error) {
    if (gate && error instanceof CommitOutcomeUnknownError) {
      // If the start did land, the watch records that the program never ran.
      gate.close();
      watcher.watch(jobId, gate.exited);
    } else {
      await abandon();
    }
    throw error;
  }
}

async function prepare(
  store: FleetStore,
  plan: JobPlan,
  party: string,
  jobId: string,
  folder: RunFolder,
): Promise<Preparation> {
  const { disk, processes } = store.host;
  const agent = plan.agent.config;
  const { cwd, schedule } = plan.facts;
  const obstacle = unenforceableRestriction(agent)?.reason ?? promptFault(plan);
  if (obstacle) return { obstacle };
  if (!bestEffort(() => disk.stat(cwd))?.isDirectory) {
    return { obstacle: `its working directory ${cwd} does not exist, or is not a folder` };
  }
  const program = PROGRAMS[agent.runtime];
  const own = {
    [RUN_VARIABLE]: jobId,
    HERDBOOK_AGENT: agent.qualifiedName,
    HERDBOOK_SCHEDULE: schedule,
    FLEET_OWNER: party,
    PWD: cwd,
  };
  // CLAUDECODE says "you are inside Claude Code", which is untrue of a job even when an agent started the fleet.
  const env = { ...plan.env, ...own, CLAUDECODE: undefined };
  try {
    const invocation = program.invoke({ agent, cwd, env, folder, disk, from: plan.from });
    if ("obstacle" in invocation) return invocation;
    const stdin = withWorkItems(plan.prompt ?? program.defaultPrompt, plan.facts.workItems) ?? "";
    const gate = await store.host.spawnGated({
      argv: invocation.argv,
      cwd,
      env,
      files: { folder, stdin, relayOutput: !program.protocol },
    });
    const process = processes.identify(gate.pid);
    return process ? { gate, process, session: invocation.session } : { gate, obstacle: "its wrapper died at once" };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (!code) throw error;
    // Only the code: the message can quote arguments, which can hold secrets.
    return { obstacle: `its process could not be created (${code})` };
  }
}

function promptFault({ prompt = "", facts }: JobPlan): string | undefined {
  const bytes = Math.max(
    Buffer.byteLength(withWorkItems(prompt, facts.workItems) ?? ""),
    Buffer.byteLength(facts.prompt ?? ""),
  );
  return bytes > LARGEST_PROMPT_BYTES
    ? `the prompt has ${bytes} bytes, and the limit is ${LARGEST_PROMPT_BYTES}`
    : undefined;
}

/** Making the folder is what reserves the id. */
function newJobFolder(store: FleetStore): { jobId: string; folder: RunFolder } {
  const { clock, disk } = store.host;
  try {
    for (;;) {
      const jobId = `job-${isoTime(clock.now()).slice(0, 10)}-${randomInt(36 ** 6)
        .toString(36)
        .padStart(6, "0")}`;
      const folder = store.folderOf(jobId);
      if (disk.makeDirectory(folder.path)) return { jobId, folder };
    }
  } catch (error) {
    throw new FleetManagerStateDirError(store.stateDir, error);
  }
}
