import { AGENTS } from "../site.js";
import { isSameJson } from "./breach.js";

/** Promise 3: every process sees the same truth. Limits, cancels and leases hold across processes. */
export class OneTruth {
  /** By `Ledger` object, the `sum` at which its state was last compared. */
  #compared = new WeakMap();
  #stolen = new Set();

  constructor(
    private readonly machine,
    private readonly insist,
    private readonly claims,
    private readonly starts,
  ) {}

  /** A process is about to use this state. `knownSeq` is how far the ledger went when it asked. */
  onStateSeen(replay, ledger, state, knownSeq) {
    const { seq, sum } = ledger.head;
    this.insist(seq >= knownSeq, () => `a process read ${replay.path} as far as ${seq}, of ${knownSeq} commits`);
    if (this.#compared.get(ledger) === sum) return;
    this.#compared.set(ledger, sum);
    const isSame = isSameJson(replay.save(state), replay.savedAt(seq));
    this.insist(isSame, () => `a process's state of ${replay.path} at ${seq} differs from a replay`);
    this.machine.tally.add("checked: states of live processes");
  }

  onCommit({ events }) {
    for (const { reason, leaseId } of events) if (reason === "stolen") this.#stolen.add(leaseId);
  }

  onCancelled(jobId) {
    this.insist(!this.machine.runs.get(jobId)?.isRunning, () => `${jobId} runs on after its cancel was answered`);
  }

  check() {
    const { machine, insist, starts } = this;
    const inOffice = [...machine.processes.living.values()].filter(({ isInOffice }) => isInOffice);
    insist(inOffice.length <= 1, () => `${inOffice.length} supervisors are in office`);

    const running = [...machine.runs.values()].filter(({ isRunning }) => isRunning);
    for (const { name, instances } of AGENTS) {
      const count = running.filter(({ request }) => request.env.HERDBOOK_AGENT === name).length;
      insist(count <= instances.max_concurrent, () => `${count} programs of ${name} are running`);
    }

    const { leases } = this.claims.state;
    for (const { id } of running) {
      const leaseId = starts.get(id)?.lease?.id;
      insist(leases.has(leaseId) || this.#stolen.has(leaseId), () => `${id} is running with no lease`);
    }
    const live = [...leases.values()].filter((lease) => this.#isLive(lease));
    for (const outer of live) {
      const rival = live.find(({ party, workspace }) => party !== outer.party && holds(outer.workspace, workspace));
      insist(!rival, () => `${outer.owner} and ${rival.owner} both have a live lease on ${rival.workspace.path}`);
    }
  }

  #isLive({ expiresAt, jobId, runId = jobId }) {
    if (expiresAt) return Date.parse(expiresAt) > this.machine.timeline.wall;
    const { wrapper, isRunning } = this.machine.runs.get(runId);
    return wrapper.isAlive || isRunning;
  }
}

const holds = (outer, inner) => `${inner.path}/`.startsWith(`${outer.path}/`);
