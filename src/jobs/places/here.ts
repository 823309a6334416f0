import { fillPrompt, resolvePath } from "../../config/environment.js";
import { JobForkError } from "../../errors/fleet.js";
import { promptOf } from "../prompt.js";
import { transcriptOf } from "../transcripts/location.js";
import type { Place } from "./place.js";
import { sessionToResume } from "./resume.js";

export const here: Place = {
  complete(store, draft, { workingDirectory, resume }) {
    const { config } = draft.agent;
    const cwd = resolvePath(".", workingDirectory ?? config.working_directory ?? ".", draft.env);
    const sessionId = sessionToResume(store, draft, cwd, resume);
    return {
      ...draft,
      facts: { ...draft.facts, cwd },
      from: sessionId ? { sessionId, fork: false } : undefined,
    };
  },

  promptOf(store, earlier, env) {
    const prompt = promptOf(store, earlier);
    if (!earlier.promptHasVariables) return prompt;
    return fillPrompt(prompt, env, (fault) => {
      throw new JobForkError(earlier.jobId, "unknown", { message: `${fault}.` });
    });
  },

  directoryOf: ({ cwd }) => cwd || undefined,

  asFork(store, plan, { start, end }) {
    const { agent, facts, env } = plan;
    const noSession = (message: string) => new JobForkError(start.jobId, "no_session", { message });
    const sessionId = end ? end.sessionId : start.session?.id;
    if (!end && start.session && !sessionId) throw noSession("its session is not known until it ends.");
    if (!sessionId) return plan;
    if (transcriptOf(store, agent.config, sessionId, { cwd: facts.cwd, env }))
      return { ...plan, from: { sessionId, fork: true } };
    throw noSession(
      end
        ? `the ${agent.config.runtime} runtime has no transcript of its session ${sessionId}.`
        : "it has only just started, and has saved no conversation yet.",
    );
  },

  asRetry(plan, { session }) {
    return session?.from ? { ...plan, from: { sessionId: session.from, fork: session.id !== session.from } } : plan;
  },
};
