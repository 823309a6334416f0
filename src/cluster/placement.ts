import { needsOf, suits } from "../commands/cluster.js";
import { backoffMs } from "../common/backoff.js";
import type { WorkerProfile } from "../events/cluster.js";
import type { Remote } from "../events/job.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { Job } from "../projections/job.js";

/** An offer that gets no answer in this time goes to another worker. Only one of them can claim it. */
const OFFER_MS = 3000;
/** How long a worker is not offered jobs like one that it declined or did not answer for. */
const DECLINE_BACKOFF = { firstMs: 2000, longestMs: 300_000 };

interface Seat {
  profile: WorkerProfile;
  room: number;
}

/** Decides which worker is offered which job. None of what it remembers needs to survive a restart. */
export class Placement {
  readonly #offers = new Map<string, { worker: string; until: number }>();
  /** By worker and kind of job. */
  readonly #refusals = new Map<string, { until: number; detail?: string }>();

  /** By worker: how many jobs it has given back since it last ran a job to its end. */
  readonly #returns = new Map<string, number>();

  /** Oldest job first, each to the worker with the most room. `waits` has the jobs that no worker can take, with why. */
  plan(state: FleetState, isListening: (worker: string) => boolean, now: number) {
    const seats = new Map<string, Seat>();
    for (const { profile, absence, owed } of state.workers ?? []) {
      if (!absence && !profile.isDraining)
        seats.set(profile.worker, { profile, room: isListening(profile.worker) ? profile.slots - owed.length : 0 });
    }
    for (const [jobId, { worker, until }] of this.#offers) {
      const job = state.jobs.get(jobId);
      if (!job || job.assignment) this.#offers.delete(jobId);
      else if (now >= until) this.decline(job, worker, undefined, now);
    }
    const queued: [Job, Remote][] = [];
    for (const job of state.jobs.values()) {
      const worker = (job.assignment ?? this.#offers.get(job.start.jobId))?.worker;
      const seat = seats.get(worker ?? "");
      if (seat) seat.room--;
      if (job.start.remote && worker === undefined && !job.stop) queued.push([job, needsOf(state, job)]);
    }
    const [offers, waits]: [[Job, string][], [Job, string | undefined][]] = [[], []];
    for (const [job, remote] of queued) {
      const suited = [...seats.values()].filter(({ profile }) => suits(remote, profile));
      const refusalOf = ({ profile }: Seat) => this.#refusals.get(kindOf(job, profile.worker));
      const [best] = suited
        .filter((seat) => seat.room > 0 && now >= (refusalOf(seat)?.until ?? now))
        .sort((a, b) => b.room - a.room);
      if (best) {
        best.room--;
        this.#offers.set(job.start.jobId, { worker: best.profile.worker, until: now + OFFER_MS });
        offers.push([job, best.profile.worker]);
      } else {
        waits.push([
          job,
          whyWaiting(
            remote,
            suited.map((seat) => refusalOf(seat)?.detail),
          ),
        ]);
      }
    }
    return { offers, waits };
  }

  decline(job: Job, worker: string, detail: string | undefined, now: number): void {
    if (this.#offers.get(job.start.jobId)?.worker === worker) this.#offers.delete(job.start.jobId);
    const waitMs = backoffMs(DECLINE_BACKOFF, this.#returns.get(worker) ?? 0);
    this.#refusals.set(kindOf(job, worker), { until: now + waitMs, detail });
  }

  /** Each job that a worker gives back costs commits, so offers to a worker that can start nothing back off. */
  noteResult(worker: string, wasReturned: boolean): void {
    this.#returns.set(worker, wasReturned ? (this.#returns.get(worker) ?? 0) + 1 : 0);
  }

  accept(job: Job, worker: string): void {
    this.#offers.delete(job.start.jobId);
    this.#refusals.delete(kindOf(job, worker));
  }
}

function kindOf({ start }: Job, worker: string): string {
  return `${worker}/${start.agent}/${start.remote?.directory ?? ""}`;
}

/** `refusals` has an entry for each worker that suits the job. Nothing is said if one of them is only busy. */
function whyWaiting({ labels, worker }: Remote, refusals: (string | undefined)[]): string | undefined {
  if (refusals.includes(undefined)) return undefined;
  if (refusals.length > 0) return refusals.sort().slice(0, 3).join("; ");
  if (worker) return `its transcript is on ${worker}, which is not online with its labels`;
  return labels.length > 0 ? `no worker with the labels ${labels.join(", ")} is online` : "no worker is online";
}
