import { FleetManagerError } from "../../errors/base.js";
import { JobForkError } from "../../errors/fleet.js";
import type { Remote } from "../../events/job.js";
import { CAPABILITIES } from "../../events/runtime.js";
import { workerNamed } from "../../projections/cluster.js";
import { fleetKey } from "../../projections/keys.js";
import type { FleetStore } from "../../state/fleet-store.js";
import type { JobPlan } from "../plan.js";
import type { Place } from "./place.js";
import { sessionToResume } from "./resume.js";

/** The worker resolves the directory and fills in variables. A job with a session must go to the worker that has it. */
export const onWorker: Place = {
  complete(store, draft, { prompt: ownPrompt, workingDirectory: directory, resume }) {
    const sessionId = sessionToResume(store, draft, "", resume);
    const remote = {
      labels: draft.agent.config.runs_on || [],
      directory,
      from: sessionId ? { sessionId, fork: false, isWish: resume === true } : undefined,
      worker: sessionId && workerOfSession(store, sessionId),
    };
    const facts = { ...draft.facts, cwd: "", remote };
    if (ownPrompt === undefined) facts.promptHasVariables = draft.prompt?.includes("${") || undefined;
    return { ...draft, facts };
  },

  promptOf(_store, { jobId, prompt, promptInFolderOf }) {
    if (!promptInFolderOf) return prompt;
    // A prompt reaches a worker through the ledger.
    const message = "herdctl kept its prompt with any secrets filled in, so it cannot go to a worker. Give another.";
    throw new JobForkError(jobId, "unknown", { message });
  },

  directoryOf: ({ remote }) => remote?.directory,

  asFork(store, plan, { start, end, assignment }) {
    const sessionId = end ? end.sessionId : start.session?.id;
    const hasSession = sessionId !== undefined || (!end && CAPABILITIES[start.runtime].hasSessions);
    if (!hasSession) return plan;
    if (!assignment || !workerNamed(store.ledger.read().workers, assignment.worker))
      throw new JobForkError(start.jobId, "no_session", { message: "no worker has a transcript of it." });
    return withRemote(plan, { ...plan.facts.remote, worker: assignment.worker, from: { sessionId, fork: true } });
  },

  asRetry: (plan, { remote }) => withRemote(plan, remote),
};

/** Sets the plan's worker requirements. The labels are always the agent's current ones. */
function withRemote(plan: JobPlan, wanted: Omit<Remote, "labels"> | undefined): JobPlan {
  return { ...plan, facts: { ...plan.facts, remote: { ...wanted, labels: plan.agent.config.runs_on || [] } } };
}

function workerOfSession({ ledger }: FleetStore, sessionId: string): string {
  ledger.read();
  const [last] = ledger.find(fleetKey.remoteSession(sessionId));
  if (last?.event.type === "job.ended" && last.event.worker) return last.event.worker;
  throw new FleetManagerError(`No job of a worker has had the session ${sessionId}.`, { code: "SESSION_NOT_FOUND" });
}
