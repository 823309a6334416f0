import { pause } from "../../common/clock.js";
import { parseDuration } from "../../config/duration.js";
import type { Environment } from "../../config/home.js";
import type { GitHubSource, WorkSource } from "../../config/work-source.js";
import { ServiceError } from "../../errors/work.js";
import { movesLabels } from "../../events/hook-events.js";
import type { ItemEvent } from "../../jobs/item-history.js";
import { isFree, itemInfoOf, lastOfItem, unchangedSince } from "../../jobs/item-history.js";
import type { JobPlan } from "../../jobs/plan.js";
import type { WorkItem } from "../../jobs/work-items.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { requireJob } from "../../state/job-history.js";
import type { Found } from "../../store/ledger.js";
import { itemsOfCommand } from "./command-source.js";
import { Refusals } from "./passed-over.js";

export interface Candidate {
  item: WorkItem;
  checkItems(): void;
}

const DEFAULT_TIMEOUT_MS = 60_000;
const LOOK_UPS_PER_TURN = 200;

export function tokenOf({ tokenVariable }: GitHubSource, env: Environment): string {
  const token = env[tokenVariable]?.trim();
  if (!token) throw new ServiceError(`${tokenVariable} is not set`);
  return token;
}

/**
 * A source's items that no job has had, or that may be done again, in its order. Every failure is a `ServiceError`.
 * At the end of the list, `onPassedOver` is told of any issues that were refused.
 */
export async function* candidatesOf(
  store: FleetStore,
  source: WorkSource,
  plan: JobPlan,
  stop: AbortSignal,
  onPassedOver?: (summary: string) => void,
): AsyncGenerator<Candidate> {
  const timeoutMs = Math.min(parseDuration(source.timeout ?? "") ?? DEFAULT_TIMEOUT_MS, 2 ** 31 - 1);
  if (source.type === "github") {
    const signal = AbortSignal.any([stop, AbortSignal.timeout(timeoutMs)]);
    return yield* freeIssues(store, source, plan, signal, onPassedOver);
  }
  const name = plan.agent.config.qualifiedName;
  const items = await itemsOfCommand(store, {
    argv: source.command,
    cwd: plan.facts.cwd,
    env: plan.env,
    name,
    timeoutMs,
    signal: stop,
  });
  for await (const { item, last } of withLastEvents(store, items)) {
    if (isFree(last)) yield { item, checkItems: unchangedSince(store, item.id, last) };
  }
}

async function* freeIssues(
  store: FleetStore,
  source: GitHubSource,
  { request, agent, env }: JobPlan,
  signal: AbortSignal,
  onPassedOver?: (summary: string) => void,
): AsyncGenerator<Candidate> {
  const { Issues } = await import("../../adapters/github/issues.js");
  const issues = new Issues(source, tokenOf(source, env), signal, env);
  const refusals = new Refusals(store, agent.config.qualifiedName, source);
  let isWholeList = false;
  try {
    for await (const { item, last } of withLastEvents(store, issues.ready())) {
      if (last && !isFree(last) && !wasReadyLabelRemoved(store, last)) continue;
      const [number, checkItems] = [Number(item.externalId), unchangedSince(store, item.id, last)];
      if (source.trust === "anyone") {
        if (isFree(last) || (await issues.isReady(number))) yield { item, checkItems };
        continue;
      }
      // A trigger by hand always asks again.
      if (request.kind === "schedule" && refusals.repeat(item)) continue;
      const verdict = await issues.vet(number, source.trust);
      refusals.record(item, verdict?.objection);
      // The list's copy of the text may be older or newer than the one that was checked.
      if (verdict?.text) yield { item: { ...item, ...verdict.text }, checkItems };
    }
    isWholeList = true;
    if (refusals.summary) onPassedOver?.(refusals.summary);
  } finally {
    refusals.save(isWholeList);
  }
}

async function* withLastEvents<Item extends WorkItem>(store: FleetStore, items: Iterable<Item> | AsyncIterable<Item>) {
  let lookUps = 0;
  for await (const item of items) {
    if (lookUps++ % LOOK_UPS_PER_TURN === 0) await pause(store.host.clock);
    store.ledger.read();
    yield { item, last: lastOfItem(store, item.id) };
  }
}

/** Whether herdbook is known to have removed the issue's ready label, which means that a person has set it again. */
function wasReadyLabelRemoved(store: FleetStore, last: Found<ItemEvent>): boolean {
  const { status, jobId } = itemInfoOf(store, last);
  if (status === "closed") return true;
  if (status === "running" || status === "retrying" || status === "lost") return false;
  return requireJob(store, jobId).hooks?.some(({ id, end }) => movesLabels(id) && end?.status === "succeeded") ?? false;
}
