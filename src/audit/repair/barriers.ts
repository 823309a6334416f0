import { join } from "node:path";
import { ended, ending } from "../../commands/endings.js";
import { isRunning } from "../../commands/handlers.js";
import { partyOf } from "../../dispatch/party.js";
import type { DispatchStore } from "../../dispatch/store.js";
import type { ClaimsEvent, LeaseClaimed } from "../../events/claims.js";
import { isoTime } from "../../events/commit.js";
import type { DispatchEvent } from "../../events/dispatch.js";
import type { FleetEvent } from "../../events/fleet.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import { unrecordedEnds } from "../../jobs/observe.js";
import type { DispatchState } from "../../projections/dispatch.js";
import type { FleetState } from "../../projections/fleet-state.js";
import { isSettled, isUnassigned } from "../../projections/job.js";
import type { ClaimsState } from "../../projections/leases.js";
import { watchedJobs } from "../../projections/running-jobs.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { lostSafeguards } from "../../state/identity/restore-safeguards.js";
import { isSafeguard } from "../../state/identity/safeguards.js";
import { inspectLedger } from "../../store/inspection.js";
import { Claims, claimsDirectory } from "../../workspaces/claims.js";
import type { Writer } from "./witnesses.js";
import { runningAmong } from "./witnesses.js";

/** The repair rules for one kind of ledger. They are given each trusted event, and then the resulting state. */
export interface BarrierRules<State, Event> {
  see(event: Event, line: number, commitId: string): void;
  /** The processes that may still write to the ledger, each with a label. */
  writers(state: State): Writer[];
  /** What to put back before `ledger.repaired`, what to record after it, and what that means for the user. */
  barrier(state: State, lastLineInDoubt: number): Barrier<Event> | Promise<Barrier<Event>>;
}

interface Barrier<Event> {
  restored?: Event[];
  events: Event[];
  consequences: string[];
}

export function fleetRules(store: FleetStore): BarrierRules<FleetState, FleetEvent> {
  const { host, stateDir } = store;
  const commitIds = new Set<string>();
  /** The line of each job's start. */
  const started = new Map<string, number>();
  return {
    see(event, line, commitId) {
      if (isSafeguard(event)) commitIds.add(commitId);
      if (event.type === "job.started") started.set(event.jobId, line);
    },
    writers: (state) => [
      ...labelled("the supervisor", state.supervisor?.process),
      ...watchedJobs(state).flatMap(({ start, watcher }) => labelled(`the watcher of ${start.jobId}`, watcher)),
      ...runningAmong(
        host,
        (id) => id.startsWith("job-") && !started.has(id) && host.disk.stat(join(stateDir, "jobs", id)) !== undefined,
      ),
    ],
    async barrier(state, lastLineInDoubt) {
      const { jobs, retries = [], settling = [], inbox = [] } = state;
      const now = host.clock.now();
      const queued = [...jobs.values()].filter(isUnassigned).map(({ start }) => start);
      // The lost commits may include the job's assignment to a worker, unless all of the damage precedes the job.
      const unassigned = queued
        .map(({ jobId }) => jobId)
        .filter((jobId) => (started.get(jobId) ?? 0) > lastLineInDoubt);
      const events = queued.flatMap((start) =>
        unassigned.includes(start.jobId)
          ? ending(
              state,
              start,
              { reason: "not_started", error: "The ledger was repaired before a worker had it" },
              now,
            )
          : ended(start, {
              reason: "lost",
              endedAt: isoTime(now),
              error: "The ledger was repaired, and a worker may have had it",
            }),
      );
      const unrecorded = host.disk.list(join(stateDir, "jobs")).filter((jobId) => !started.has(jobId));
      // These jobs' ends, hooks and retries may have been lost. Ending them before the barrier prevents a repeat.
      const inDoubt = [...jobs.values()].filter(({ start }) => (started.get(start.jobId) ?? 0) <= lastLineInDoubt);
      const over = await unrecordedEnds(store, inDoubt);
      const restored = [...over.flatMap(({ end }) => end ?? []), ...lostSafeguards(store, commitIds)];
      const consequences = [
        "Every occurrence of a schedule until now counts as fired.",
        ...listed(
          restored.flatMap((event) => (event.type === "schedule.disabled" ? `${event.agent}/${event.schedule}` : [])),
          "Schedules that were disabled in lost commits, and stay so",
        ),
        ...listed(
          restored.flatMap((event) => (event.type === "item.claimed" ? event.itemId : [])),
          "Work items that were taken in lost commits, and are not done again unless `herdbook items release` frees them",
        ),
        ...listed(
          [...jobs.keys()].filter((jobId) => !unassigned.includes(jobId)),
          "Unfinished jobs, which end as their exit files say or else as lost, and are not rerun",
        ),
        ...listed(unassigned, "Queued jobs that no worker had, which end as never run"),
        ...listed(
          retries.map(({ jobId }) => jobId),
          "Jobs that are no longer to be tried again",
        ),
        ...listed(
          [...settling, ...over.filter((job) => !isSettled(job))].map(({ start }) => start.jobId),
          "Jobs whose remaining hooks will not run",
        ),
        ...listed(
          inbox.map(({ deliveryId }) => deliveryId),
          "Webhook deliveries that will get no job",
        ),
        ...listed(unrecorded, `Jobs with no recorded start, whose output stays in ${join(stateDir, "jobs")}`),
      ];
      return { restored, events, consequences };
    },
  };
}

export function claimsRules(): BarrierRules<ClaimsState, ClaimsEvent> {
  const [claimed, unrecorded] = [new Set<string>(), new Set<string>()];
  return {
    see(event) {
      if (event.type === "lease.claimed") claimed.add(event.leaseId);
      else if (event.type === "lease.released") unrecorded.delete(event.leaseId);
      else if (event.type === "lease.renewed" && !claimed.has(event.leaseId)) unrecorded.add(event.leaseId);
    },
    writers: ({ leases }) =>
      [...leases].flatMap(([id, { run }]) => labelled(`the \`fleet run\` of ${id}`, run?.supervisor)),
    barrier: ({ leases }) => ({
      events: [],
      consequences: [
        "A lease whose claim was lost guards nothing: its owner must claim again. `fleet status` shows writers with no claim.",
        ...listed([...unrecorded], "Leases that were renewed, and whose claims are lost"),
        ...listed([...leases.keys()], "Leases that stand until they end, though their release may be lost"),
      ],
    }),
  };
}

export function dispatchRules(store: DispatchStore, claims: Claims): BarrierRules<DispatchState, DispatchEvent> {
  const [submitted, mentioned] = [new Set<string>(), new Set<string>()];
  return {
    see(event) {
      if ("payload" in event) submitted.add(event.eventId);
      else if ("eventId" in event && event.eventId !== undefined) mentioned.add(event.eventId);
    },
    writers: (state) => [
      ...labelled("the dispatch daemon", state.broker),
      // No ledger records a handler's watcher. It lives as long as the handler, so check the handler instead.
      ...[...state.unfinished.values()]
        .filter(isRunning)
        .flatMap(({ eventId, claim }) => labelled(`the handler of ${eventId}`, claim.process)),
      ...leasesOfHandlers(store, state, claims).flatMap(({ eventId, holder }) =>
        state.unfinished.get(eventId ?? "")?.claim ? [] : labelled(`the handler of ${eventId}`, holder),
      ),
    ],
    barrier(state) {
      const unfinished = [...state.unfinished.keys()];
      const lost = [
        ...new Set([...mentioned, ...leasesOfHandlers(store, state, claims).flatMap(({ eventId }) => eventId ?? [])]),
      ].filter((id) => !submitted.has(id));
      return {
        events: [...unfinished, ...lost].map((eventId) => ({
          type: "task.doubted",
          eventId,
          reason: "ledger_repaired",
        })),
        consequences: [
          ...listed(unfinished, "Unfinished events, which are now uncertain until `herdr-dispatch event reconcile`"),
          ...listed(lost, "Events whose submission is lost, and whose ids are refused from now on"),
        ],
      };
    },
  };
}

/** A handler takes a lease before it starts, so the claims ledger reveals events whose records were all lost. */
function leasesOfHandlers(
  { host, caller }: DispatchStore,
  { active, herdbookHome }: DispatchState,
  own: Claims,
): LeaseClaimed[] {
  const leases: LeaseClaimed[] = [];
  const party = active && partyOf(active.registry.computerId);
  for (const directory of new Set([own.directory, herdbookHome && claimsDirectory({ HERDBOOK_HOME: herdbookHome })])) {
    if (!directory) continue;
    inspectLedger(new Claims(host, directory, caller).ledger, host.disk, ({ events }) => {
      for (const event of events) {
        if (event.type === "lease.claimed" && event.eventId && (!party || event.owner.startsWith(`${party}:`)))
          leases.push(event);
      }
    });
  }
  return leases;
}

function labelled(label: string, process: ProcessIdentity | undefined): Writer[] {
  return process ? [[label, process]] : [];
}

function listed(ids: string[], label: string): string[] {
  return ids.length > 0 ? [`${label}: ${ids.join(", ")}.`] : [];
}
