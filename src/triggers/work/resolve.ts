import { issueNumber } from "../../adapters/github/issue-id.js";
import { send } from "../../adapters/notify/send.js";
import { about } from "../../commands/endings.js";
import { sourceOf } from "../../config/work-source.js";
import { FleetManagerError } from "../../errors/base.js";
import { ServiceError, WorkItemTakenError } from "../../errors/work.js";
import { FINAL_LABELS } from "../../events/hook-events.js";
import type { JobStarted } from "../../events/job.js";
import type { Fleet } from "../../jobs/fleet.js";
import type { ItemInfo } from "../../jobs/item-history.js";
import { itemInfoOf, lastOfItem, unchangedSince } from "../../jobs/item-history.js";
import { hasHookDue } from "../../projections/job.js";
import { recordedJob } from "../../state/job-history.js";
import { tokenOf } from "./sources.js";

const LABELS_TIMEOUT_MS = 30_000;
const FINAL_LABELS_WAIT_MS = 10_000;

/** An operator's decision on an ended job's item: `release` lets it be done again, and `close` marks it as handled. */
export async function resolveItem(fleet: Fleet, itemId: string, decision: "release" | "close"): Promise<ItemInfo> {
  const { store, watcher } = fleet;
  store.ledger.read();
  const last = lastOfItem(store, itemId);
  if (!last)
    throw new FleetManagerError(`No job has had a work item "${itemId}". \`herdbook items\` lists them.`, {
      code: "NOT_FOUND",
    });
  const { status, jobId } = itemInfoOf(store, last);
  if (status === "running" || status === "retrying") throw new WorkItemTakenError(itemId, jobId);
  // Wait for the job's final labels, or they could overwrite the labels set here.
  const job =
    recordedJob(store, jobId) &&
    (await watcher.waitUntil(jobId, (job) => !hasHookDue(job, FINAL_LABELS), FINAL_LABELS_WAIT_MS));
  if (job && hasHookDue(job, FINAL_LABELS))
    throw unrecorded(
      `${jobId} has yet to move the labels of ${itemId}. \`herdbook why ${jobId}\` says what it waits for`,
    );
  const start = job?.start ?? last.event;

  // Move the labels first, since an issue that is closed in the ledger but still ready on GitHub would be done again.
  await moveLabels(fleet, start, itemId, decision);
  const checkItem = unchangedSince(store, itemId, last);
  const subject = { ...about(start), itemId };
  await store.ledger.commit(() => {
    checkItem();
    return [
      decision === "close"
        ? { type: "item.closed", ...subject }
        : { type: "item.released", ...subject, reason: "operator" },
    ];
  });
  return itemInfoOf(store, lastOfItem(store, itemId) ?? last);
}

async function moveLabels(
  { loaded, env }: Fleet,
  start: Pick<JobStarted, "agent" | "schedule">,
  itemId: string,
  decision: "release" | "close",
): Promise<void> {
  const agent = loaded.agents.get(start.agent)?.config;
  const source = agent && sourceOf(agent, start.schedule);
  const issue = source?.type === "github" ? issueNumber(source.repo, itemId) : undefined;
  if (source?.type !== "github" || issue === undefined) return;
  try {
    await send({
      source: { ...source, restoresReady: true },
      issues: [issue],
      labelState: decision === "close" ? "done" : "freed",
      token: tokenOf(source, env),
      timeoutMs: LABELS_TIMEOUT_MS,
    });
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    throw unrecorded(`the labels of ${itemId} could not be moved: ${error.message}`);
  }
}

function unrecorded(cause: string): FleetManagerError {
  return new FleetManagerError(`Nothing was recorded, since ${cause}.`, { code: "WORK_SOURCE_FAILED" });
}
