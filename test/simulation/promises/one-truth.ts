import { MOST_SLOTS } from "../config-file.js";
import { WORK } from "../site.js";
import { isSameJson } from "./breach.js";

/** Promise 3: every process sees the same truth. Limits, cancels and leases hold across processes. */
export class OneTruth {
  /** By `Ledger` object, the `sum` at which its state was last compared. */
  #compared = new WeakMap();
  #stolen = new Set();
  /** By agent, its `max_concurrent` as last recorded. */
  #limits = new Map();
  /** By job id, oldest first: its agent, and that agent's limit when it was admitted. */
  #admitted = new Map();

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

  onEvent({ type, reason, leaseId, jobId, agent, outline }, ledger) {
    if (reason === "stolen") this.#stolen.add(leaseId);
    if (ledger !== "fleet") return;
    if (type === "agent.configured") this.#limits.set(agent, outline.maxConcurrent);
    // Beside a first supervisor that has yet to record its config, a command goes by its own.
    if (type === "job.started") this.#admitted.set(jobId, { agent, limit: this.#limits.get(agent) ?? MOST_SLOTS });
  }

  onCancelled(jobId) {
    this.insist(!this.machine.runs.get(jobId)?.isRunning, () => `${jobId} runs on after its cancel was answered`);
  }

  check() {
    const { machine, insist, starts } = this;
    const inOffice = [...machine.processes.living.values()].filter(({ isInOffice }) => isInOffice);
    insist(inOffice.length <= 1, () => `${inOffice.length} supervisors are in office`);

    // A notification holds no slot and no lease.
    const running = machine.ran.filter(({ isRunning, behaviour }) => isRunning && !behaviour.isNotification);
    this.#checkSlots(running.map(({ id }) => starts.get(id)?.jobId));

    const { leases } = this.claims.state;
    for (const { id, request, spawner } of running) {
      const { hook, lease: { id: leaseId } = {} } = starts.get(id) ?? {};
      // The hooks of a job that no worker claimed run in an empty folder. Any hook runs if its lease cannot be written.
      if (hook && !leaseId && (!request.cwd.startsWith(WORK) || spawner.hasMetDiskFault)) continue;
      insist(leases.has(leaseId) || this.#stolen.has(leaseId), () => `${id} is running with no lease`);
    }
    const live = [...leases.values()].filter((lease) => this.#isLive(lease));
    for (const outer of live) {
      const rival = live.find(({ party, workspace }) => party !== outer.party && holds(outer.workspace, workspace));
      insist(!rival, () => `${outer.owner} and ${rival.owner} both have a live lease on ${rival.workspace.path}`);
    }
  }

  /** A reload may lower a limit under jobs that are running, so each is held to the one that it started under. */
  #checkSlots(busyJobIds) {
    const counts = {};
    for (const [jobId, { agent, limit }] of this.#admitted) {
      if (!busyJobIds.includes(jobId)) continue;
      const count = (counts[agent] ?? 0) + 1;
      counts[agent] = count;
      this.insist(count <= limit, () => `${count} jobs of ${agent} are running, and its limit is ${limit}`);
    }
  }

  #isLive({ expiresAt, holder }) {
    if (expiresAt) return Date.parse(expiresAt) > this.machine.timeline.wall;
    const isHolder = ({ wrapper }) => wrapper.start === holder.start && String(wrapper.boot) === holder.boot;
    const run = this.machine.runs.values().find(isHolder);
    return run?.wrapper.isAlive || run?.isRunning;
  }
}

const holds = (outer, inner) => `${inner.path}/`.startsWith(`${outer.path}/`);
