import type { ClaimsEvent, LeaseReleased } from "../../events/claims.js";
import type { Actor } from "../../events/commit.js";
import type { DispatchEvent, Outcome } from "../../events/dispatch.js";
import { firingOf } from "../../projections/job.js";
import type { AnyEvent, Entry } from "../ledgers.js";
import { describeEvent, describeRepair } from "../logs/describe.js";

const RELEASE_REASONS: Record<LeaseReleased["reason"], string> = {
  released: "was released",
  ended: "ended with its process",
  swept: "had lapsed, and was swept",
  replaced: "was replaced by a new claim",
  stolen: "was stolen",
};

const DOUBT_REASONS = {
  callback_died: "its callback died before it claimed the handler",
  handler_lost: "its handler's processes are gone, and left no exit status",
  ledger_repaired: "the ledger was repaired",
  unanswered: "it has had no answer",
  role_replaced: "its agent was replaced",
};

/** Describes an event of any ledger in one line, and names the caller unless herdbook acted on its own. */
export function describeEntry(entry: Entry): string {
  const byCaller = wasAskedFor(entry.event) ? `, by ${describeActor(entry.commit.by)}` : "";
  if (entry.ledger === "claims") return describeClaimsEvent(entry.event) + byCaller;
  if (entry.ledger === "dispatch") return describeDispatchEvent(entry.event) + byCaller;
  return ("agent" in entry.event ? `${entry.event.agent}: ` : "") + describeEvent(entry.event)[1] + byCaller;
}

export function describeActor({ name, pid }: Actor): string {
  return `\`${name}\` (pid ${pid})`;
}

function wasAskedFor(event: AnyEvent): boolean {
  switch (event.type) {
    case "job.started":
      return firingOf(event) === undefined && event.trigger !== "retry" && !event.imported;
    case "item.released":
      return event.reason === "operator";
    case "item.closed":
    case "trigger.refused":
    case "output.pruned":
    case "schedule.enabled":
    case "schedule.disabled":
    case "supervisor.stop_requested":
    case "fleet.reload_requested":
    case "task.submitted":
    case "task.reconciled":
    case "readiness.reconciled":
      return true;
    case "job.stop_requested":
      return event.reason === "cancelled";
    case "lease.released":
      return event.reason !== "ended";
    default:
      return false;
  }
}

function describeClaimsEvent(event: ClaimsEvent): string {
  switch (event.type) {
    case "ledger.repaired":
      return describeRepair(event);
    case "lease.claimed": {
      const { owner, workspace, leaseId, expiresAt, jobId, eventId, run, displaced = [] } = event;
      const term = expiresAt
        ? `until ${expiresAt}`
        : `for ${jobId ?? (eventId ? `the handler of ${eventId}` : `a run of ${run?.program}`)}`;
      const from = displaced.map((old) => `, taking it from "${old.owner}"`).join("");
      return `"${owner}" claimed ${workspace.path} ${term} (${leaseId})${from}`;
    }
    case "lease.renewed":
      return `"${event.owner}" renewed ${event.path} until ${event.expiresAt} (${event.leaseId})`;
    case "lease.released": {
      const status = event.exitCode === undefined ? "" : `, which exited with status ${event.exitCode}`;
      return `The lease of "${event.owner}" on ${event.path} (${event.leaseId}) ${RELEASE_REASONS[event.reason]}${status}`;
    }
  }
}

function describeDispatchEvent(event: DispatchEvent): string {
  const subject = "eventId" in event ? event.eventId : "role" in event ? event.role : "taskId" in event && event.taskId;
  return (subject ? `${subject}: ` : "") + dispatchDetail(event);
}

function dispatchDetail(event: DispatchEvent): string {
  switch (event.type) {
    case "ledger.repaired":
      return describeRepair(event);
    case "registry.adopted":
      return `Settings adopted from ${event.source}`;
    case "home.adopted":
      return `Handlers take their leases in ${event.path}`;
    case "broker.started":
      return `The daemon started, pid ${event.process.pid}`;
    case "import.completed":
      return `Took in the original's events: ${event.events}`;
    case "task.submitted":
      return `Submitted for ${event.payload.project ? `${event.payload.project}/` : ""}${event.payload.task}`;
    case "task.imported":
    case "task.reimported":
      return `Taken in from the original, ${event.isFinished ? "finished" : "unfinished"}`;
    case "task.held":
      return `Waits: ${event.detail.replace(/\.$/, "")}`;
    case "task.doubted":
      return `Uncertain: ${DOUBT_REASONS[event.reason]}`;
    case "task.reconciled":
      return `Reconciled as ${event.decision} ("${event.reason}")`;
    case "task.verified":
      return `Its verifier ${event.passed ? "passed" : "failed"}`;
    case "hop.sent":
      return `The ${event.stage} hop was sent`;
    case "hop.submitted":
      return `The ${event.stage} prompt ${event.fault ? `may not have arrived (${event.fault})` : "was typed"}`;
    case "hop.refused":
      return `Herdr refused the ${event.stage} prompt (${event.fault}), so it is queued again`;
    case "hop.doubted":
      return `The ${event.stage} hop is uncertain: ${DOUBT_REASONS[event.reason]}`;
    case "hop.accepted":
      return `The ${event.stage} hop was accepted`;
    case "readiness.reconciled":
      return `Readiness will be asked for anew ("${event.reason}")`;
    case "handler.claimed":
      return `Its handler started, pid ${event.process.pid}`;
    case "handler.overran":
      return "Its handler ran past its timeout, and is being stopped";
    case "handler.ended":
      return `Its handler ${describeOutcome(event.outcome)}`;
    case "role.starting":
      return `Being started by pid ${event.process.pid}`;
    case "role.placed":
      return `Placed in pane ${event.paneId}`;
    case "role.started":
      return `Started in terminal ${event.generation.terminal}`;
    case "role.start_failed":
      return `Could not be started (${event.code})`;
    case "role.vacated":
      return "Its pane came back from a restart of Herdr with no agent";
    case "worker.requested":
      return `A ${event.worker.agent_kind} worker was asked for in ${event.worker.cwd}`;
    case "worker.placed":
      return `Placed in pane ${event.place.pane_id}`;
    case "worker.observed":
      return `Now ${event.state}${event.error ? `: ${event.error}` : ""}`;
  }
}

function describeOutcome({ status, result = {} }: Outcome): string {
  if (result.reason) return `was not run, since ${result.reason}`;
  if (result.outcome === "timeout") return "was stopped for its timeout";
  return result.exit_code ? `${status} with exit status ${result.exit_code}` : status;
}

export type DescribedEntry = ReturnType<typeof describedEntry>;

/** An entry as it is shown, without the other events of its commit. */
export function describedEntry(entry: Entry) {
  const { seq, at, by } = entry.commit;
  return {
    ledger: entry.ledger,
    commit: { seq, at, by },
    event: entry.event,
    text: describeEntry(entry),
    severity: severityOf(entry),
  };
}

export function entryJson({ ledger, commit: { seq, at, by }, event }: Entry | DescribedEntry) {
  return { ledger, seq, at, by, ...event };
}

const TROUBLE = new Set<AnyEvent["type"]>([
  "fleet.reload_refused",
  "handler.overran",
  "hop.doubted",
  "ledger.repaired",
  "retry.dropped",
  "role.start_failed",
  "schedule.backed_off",
  "schedule.dropped",
  "task.doubted",
  "webhook.dropped",
]);

function severityOf({ event }: Entry): "failure" | "trouble" | undefined {
  const outcome =
    event.type === "handler.ended"
      ? event.outcome
      : event.type === "job.ended" || event.type === "hook.ended"
        ? event
        : undefined;
  if (outcome?.status === "failed" || outcome?.status === "lost") return "failure";
  return TROUBLE.has(event.type) ? "trouble" : undefined;
}
