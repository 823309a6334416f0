import type { InvocationRequest } from "../../adapters/agents/program.js";
import { checkSessionId } from "../../adapters/transcripts/location.js";
import type { Occurrence } from "../../commands/schedules.js";
import { parseDuration } from "../../config/duration.js";
import { type Environment, resolvePath } from "../../config/environment.js";
import { writtenText } from "../../config/resolve-agent.js";
import type { LoadedAgent, Schedule } from "../../config/types.js";
import { FleetManagerError, InvalidArgumentError } from "../../errors/base.js";
import { ScheduleNotFoundError } from "../../errors/fleet.js";
import type { JobStarted } from "../../events/job.js";
import { workerNamed } from "../../projections/cluster.js";
import { fleetKey } from "../../projections/keys.js";
import { transcriptOf } from "../sessions/containers.js";
import { userOfSession } from "../sessions/use.js";
import type { FleetStore } from "../store.js";
import { recordedJob, take } from "./history.js";
import { recordedItems, type WorkItem } from "./work-items.js";

export interface JobRequest {
  agent: LoadedAgent;
  trigger: JobStarted["trigger"];
  schedule?: string;
  prompt?: string;
  /** What to record in place of `prompt`, where that has had variables filled in. */
  writtenPrompt?: string;
  workItems?: WorkItem[];
  workingDirectory?: string;
  resume?: string | boolean | null;
}

export interface JobPlan {
  agent: LoadedAgent;
  /** What is recorded of the job, whether or not it can start. */
  facts: Pick<
    JobStarted,
    | "trigger"
    | "schedule"
    | "forkedFrom"
    | "retryOf"
    | "deliveryId"
    | "prompt"
    | "promptHasVariables"
    | "promptInFolderOf"
    | "workItems"
    | "cwd"
    | "timeoutMs"
    | "remote"
  >;
  /** What the program is given: the recorded prompt with its variables filled in. */
  prompt?: string;
  env: NodeJS.ProcessEnv;
  from?: InvocationRequest["from"];
  bypassLimit?: boolean;
  /** On a worker: what the coordinator has settled, and any reason why the job cannot run here. */
  granted?: Pick<JobStarted, "jobId" | "budget"> & { obstacle?: string };
  /** 1 unless it is a retry. */
  attempt?: number;
  /** Throws, under the ledger's lock, if its work items have been taken since they were chosen. */
  checkItems?(): void;
  /** Its work source offered its items, which says that they are free. */
  hasFreeItems?: boolean;
  /** Whether the agent or the caller named the directory, which is what makes a job take a lease by default. */
  namesDirectory: boolean;
  /** Counting what was missed takes time, so it waits until the job is known to have its workspace. */
  occurrence?: () => Occurrence;
}

/** How many jobs back a session to resume is looked for. */
const SESSION_LOOK_BACK = 20;

/** Settles what a job will be given, from its agent, its schedule and what the caller asked for. */
export function planJob(store: FleetStore, request: JobRequest, env: Environment): JobPlan {
  const { agent, trigger } = request;
  const { config, written } = agent;
  for (const key of ["schedule", "prompt", "workingDirectory"] as const) {
    const value = request[key];
    if (value !== undefined && (typeof value !== "string" || (key === "workingDirectory" && !value.trim()))) {
      throw new InvalidArgumentError(`${key} must be text, but is ${JSON.stringify(value)}.`);
    }
  }
  const schedule = request.schedule === undefined ? undefined : requireSchedule(agent, request.schedule);
  const promptKey =
    schedule?.prompt === undefined ? ["default_prompt"] : ["schedules", request.schedule ?? "", "prompt"];
  const timeout = schedule?.timeout ?? config.timeout;
  const prompt = request.prompt ?? schedule?.prompt ?? config.default_prompt;
  const writtenPrompt = request.writtenPrompt ?? request.prompt ?? writtenText(written, promptKey);
  const facts: JobPlan["facts"] = {
    trigger,
    schedule: request.schedule,
    prompt: writtenPrompt,
    promptHasVariables: writtenPrompt !== prompt || undefined,
    workItems: request.workItems && recordedItems(request.workItems),
    cwd: resolvePath(".", request.workingDirectory ?? config.working_directory ?? ".", env),
    timeoutMs: timeout === undefined ? undefined : parseDuration(timeout),
  };
  const resume = request.resume === undefined ? schedule?.resume_session : request.resume;
  if (config.runs_on) {
    const wished = resume === true ? lastSession(store, agent, { ...facts, cwd: "" }, env) : undefined;
    const sessionId = typeof resume === "string" ? checkSessionId(resume) : wished;
    const from = sessionId === undefined ? undefined : { sessionId, fork: false, isWish: resume === true };
    const remote = {
      labels: config.runs_on,
      directory: request.workingDirectory,
      from,
      worker: sessionId && workerOfSession(store, sessionId),
    };
    if (sessionId && !remote.worker)
      throw new FleetManagerError(`No job of a worker has had the session ${sessionId}.`, {
        code: "SESSION_NOT_FOUND",
      });
    const promptHasVariables = (request.prompt === undefined && prompt?.includes("${")) || undefined;
    return { agent, facts: { ...facts, cwd: "", promptHasVariables, remote }, prompt, env, namesDirectory: false };
  }
  const sessionId =
    typeof resume === "string" ? checkSessionId(resume) : resume && lastSession(store, agent, facts, env);
  const namesDirectory = (request.workingDirectory ?? written.working_directory) !== undefined;
  return { agent, facts, prompt, env, namesDirectory, from: sessionId ? { sessionId, fork: false } : undefined };
}

export function requireSchedule({ config }: LoadedAgent, name: string): Schedule {
  const schedule = Object.hasOwn(config.schedules, name) ? config.schedules[name] : undefined;
  if (schedule) return schedule;
  throw new ScheduleNotFoundError(config.qualifiedName, name, { availableSchedules: Object.keys(config.schedules) });
}

function workerOfSession({ ledger }: FleetStore, sessionId: string): string | undefined {
  ledger.read();
  const [last] = take(ledger.find(fleetKey.remoteSession(sessionId)), 1);
  return last?.event.type === "job.ended" ? last.event.worker : undefined;
}

/** The session of the last job like this one, if it is idle, still on disk and within `session.timeout`. */
function lastSession(
  store: FleetStore,
  { config }: LoadedAgent,
  { schedule, cwd }: JobPlan["facts"],
  env: Environment,
) {
  const { ledger, host } = store;
  const state = ledger.read();
  const oldest = host.clock.now() - (parseDuration(config.session?.timeout ?? "") ?? Number.POSITIVE_INFINITY);
  for (const { event } of take(ledger.find(fleetKey.sessions(config.qualifiedName, schedule)), SESSION_LOOK_BACK)) {
    // A fork is a branch, and not where the conversation goes on.
    if (event.type !== "job.started" || event.cwd !== cwd || event.forkedFrom) continue;
    const end = recordedJob(store, event.jobId)?.end;
    if (!end?.sessionId) continue;
    const transcript = end.worker
      ? workerNamed(state.workers, end.worker)
      : transcriptOf(store, config, end.sessionId, { cwd, env });
    const isUsable = transcript && Date.parse(end.endedAt) >= oldest && !userOfSession(store, state, end.sessionId);
    return isUsable ? end.sessionId : undefined;
  }
  return undefined;
}
