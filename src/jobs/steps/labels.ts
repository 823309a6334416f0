import { issueNumber } from "../../adapters/github/issue-id.js";
import type { LabelState } from "../../adapters/github/issues.js";
import type { GitHubSource } from "../../config/work-source.js";
import { sourceOf } from "../../config/work-source.js";
import { CLAIM_LABELS, FINAL_LABELS, HOOK_EVENTS, movesLabels } from "../../events/hook-events.js";
import type { Job } from "../../projections/job.js";
import { itemIdsOf, neverRan } from "../../projections/job.js";
import { serviceCall } from "./service-call.js";
import type { PlannedStep, StepSettings } from "./step-file.js";
import type { StepKind } from "./step-kind.js";

type Settings = StepSettings & { source: GitHubSource; issues: number[] };

/** The final labels wait out an outage or GitHub's hourly limit. Claim labels need not, as the final ones replace them. */
const TIMEOUTS_MS = { claim: 30_000, end: 65 * 60_000 };

/** Moves the labels of a job's GitHub issues, when it starts and when it ends. */
export const labels: StepKind<Settings> = {
  plan({ agent, facts }): PlannedStep<Settings>[] {
    const source = facts.workItems && sourceOf(agent.config, facts.schedule);
    if (source?.type !== "github") return [];
    const issues = itemIdsOf(facts).flatMap((itemId) => issueNumber(source.repo, itemId) ?? []);
    if (issues.length === 0) return [];
    const settings = { source, issues, tokenVariable: source.tokenVariable };
    return [
      { outline: { id: CLAIM_LABELS, title: "claim labels (github)", on: ["started"] }, settings },
      { outline: { id: FINAL_LABELS, title: "final labels (github)", on: [...HOOK_EVENTS] }, settings },
    ];
  },

  owns: ({ id }) => movesLabels(id),
  printsReason: true,

  async prepare(context) {
    const { job, settings } = context;
    if (neverRan(job) && !job.hooks?.some((run) => run.id === CLAIM_LABELS))
      return { status: "skipped", detail: "no label had been moved" };
    const work = { source: settings.source, issues: settings.issues, labelState: labelStateAfter(job) };
    return serviceCall(context, work, TIMEOUTS_MS[job.end ? "end" : "claim"]);
  },
};

function labelStateAfter(job: Job): LabelState {
  const { start, end } = job;
  if (!end) return "working";
  if (neverRan(job) && !start.spentItems) return "freed";
  return end.reason === "lost" ? "lost" : end.status === "completed" ? "done" : "failed";
}
