import { digestOf, type Offer } from "../cluster/protocol.js";
import { fillPrompt } from "../config/environment.js";
import { loadFleet } from "../config/load.js";
import type { LoadedAgent } from "../config/types.js";
import { toError } from "../errors/base.js";
import { DiskFullError } from "../errors/disk.js";
import { WorkspaceOccupiedError } from "../errors/occupancy.js";
import { refuseEarly } from "../jobs/early-checks.js";
import type { Fleet } from "../jobs/fleet.js";
import type { JobPlan } from "../jobs/plan.js";
import { planJob } from "../jobs/planning.js";
import { transcriptOf } from "../jobs/transcripts/location.js";
import { recordedJob } from "../state/job-history.js";

/** Why a worker does not take a job, worded to follow its name. Another worker may, or this one later. */
export class Declined extends Error {}

/** The local job that an offer stands for. */
export async function planOffer(fleet: Fleet, offer: Offer, labels: string[]): Promise<JobPlan> {
  const agent = await matchingAgent(fleet, offer, labels);
  const { store, env } = fleet;
  const { jobId, budget, schedule, timeoutMs, workItems, remote } = offer;
  let obstacle: string | undefined;
  const onFault = (fault: string) => {
    obstacle = fault;
  };
  const prompt = offer.promptHasVariables ? fillPrompt(offer.prompt, env, onFault) : offer.prompt;
  const options = { agent, prompt, recordedAs: offer, workingDirectory: remote?.directory, resume: false };
  const plan = planJob(store, { ...options, request: { kind: "granted", agent: offer.agent }, trigger: "manual" }, env);
  const facts = { ...plan.facts, schedule, timeoutMs, workItems };
  await refuseEarly(fleet, { ...plan, facts }).catch((thrown) => {
    if (thrown instanceof WorkspaceOccupiedError) throw new Declined(`has its workspace claimed by "${thrown.owner}"`);
    if (thrown instanceof DiskFullError) throw new Declined("has a disk that is nearly full");
    obstacle = toError(thrown).message.replace(/\.$/, "");
  });

  const { fork = false, isWish: isOptional } = remote?.from ?? {};
  const origin = remote?.from && offer.forkedFrom ? recordedJob(store, offer.forkedFrom) : undefined;
  const sessionId = remote?.from?.sessionId ?? origin?.end?.sessionId ?? origin?.start.session?.id;
  if (remote?.from && !sessionId) obstacle = `the session of ${offer.forkedFrom} is not known until it ends`;
  const isKept = sessionId && (!isOptional || transcriptOf(store, agent.config, sessionId, { cwd: facts.cwd, env }));
  return {
    ...plan,
    facts,
    from: isKept ? { sessionId, fork } : undefined,
    granted: { jobId, budget },
    obstacle,
  };
}

/** The config is read again before the worker says that its copy differs. */
async function matchingAgent(fleet: Fleet, offer: Offer, labels: string[]): Promise<LoadedAgent> {
  const known = () => fleet.loaded.agents.get(offer.agent);
  const isSame = (agent: LoadedAgent | undefined) => agent !== undefined && digestOf(agent) === offer.digest;
  if (!isSame(known())) {
    const loaded = await loadFleet(fleet.loaded.config.configPath, fleet.processEnv, labels).catch((error: Error) => {
      fleet.watcher.onError(error);
      throw new Declined("has a copy of the config that does not load");
    });
    fleet.replaceConfig(loaded);
  }
  const agent = known();
  if (!agent) throw new Declined(`has no agent ${offer.agent} for its labels in its copy of the config`);
  if (!isSame(agent)) throw new Declined(`has a definition of ${offer.agent} that differs from the coordinator's`);
  return agent;
}
