import { parseDuration } from "../../config/duration.js";
import type { Environment } from "../../config/home.js";
import type { GitHubSource, WorkSource } from "../../config/work-source.js";
import { ServiceError } from "../../errors/work.js";
import { movesLabels } from "../../events/hook-events.js";
import { pause } from "../../store/clock.js";
import type { Found } from "../../store/ledger.js";
import { requireJob } from "../jobs/history.js";
import type { JobPlan } from "../jobs/plan.js";
import type { WorkItem } from "../jobs/work-items.js";
import type { FleetStore } from "../store.js";
import { itemsOfCommand } from "./command-source.js";
import type { ItemEvent } from "./items.js";
import { isFree, itemInfoOf, lastOfItem, unchangedSince } from "./items.js";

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

/** A source's items that no job has had, or that may be done again, in its order. Every failure is a `ServiceError`. */
export async function* candidatesOf(
  store: FleetStore,
  source: WorkSource,
  plan: JobPlan,
  stop: AbortSignal,
): AsyncGenerator<Candidate> {
  const timeout = AbortSignal.timeout(Math.min(parseDuration(source.timeout ?? "") ?? DEFAULT_TIMEOUT_MS, 2 ** 31 - 1));
  const signal = AbortSignal.any([stop, timeout]);
  const { env, facts, agent } = plan;
  const issues =
    source.type === "github"
      ? new (await import("../../adapters/github/issues.js")).Issues(source, tokenOf(source, env), signal)
      : undefined;
  const name = agent.config.qualifiedName;
  const items =
    source.type === "command"
      ? await itemsOfCommand(store, { argv: source.command, cwd: facts.cwd, env, name, signal })
      : issues?.ready();

  let lookUps = 0;
  for await (const item of items ?? []) {
    if (lookUps++ % LOOK_UPS_PER_TURN === 0) await pause(store.host.clock);
    store.ledger.read();
    const last = lastOfItem(store, item.id);
    if (
      isFree(last) ||
      (last && issues && wasTakenOff(store, last) && (await issues.isReady(Number(item.externalId))))
    ) {
      yield { item, checkItems: unchangedSince(store, item.id, last) };
    }
  }
}

/** Whether herdbook is known to have removed the issue's ready label, so that one on it now is a person's. */
function wasTakenOff(store: FleetStore, last: Found<ItemEvent>): boolean {
  const { status, jobId } = itemInfoOf(store, last);
  if (status === "closed") return true;
  if (status === "running" || status === "retrying" || status === "lost") return false;
  return requireJob(store, jobId).hooks?.some(({ id, end }) => movesLabels(id) && end?.status === "succeeded") ?? false;
}
