import { watchedJobs } from "../../src/projections/running-jobs.js";
import { uncertaintyOf } from "../../src/projections/submission.js";
import { WORKERS } from "./site.js";

const REPAIR_LOOK_MS = 100;
/** Only a step back of the clock puts a retry further off than this. */
const LONGEST_RETRY_MS = 2000;

/** The person who starts the services, repairs after a power loss, and at the end brings all work to rest. */
export class Operator {
  isRepairing = false;
  /** The process of its last reload. */
  #reload;

  constructor(
    private readonly machine,
    private readonly random,
    private readonly replays,
    readonly terminal,
    private readonly config,
  ) {}

  startServices() {
    this.terminal.ensure("start");
    for (const worker of this.config.hasCluster ? WORKERS : []) this.terminal.ensure("worker", { worker });
  }

  /** Damage is repaired before anything else runs, however often the repair itself is cut short. */
  recover() {
    if (this.isRepairing) return;
    this.isRepairing = true;
    let repair: { isAlive: boolean; outcome?: string } | undefined;
    const isPrecaution = this.random.chance(0.3);
    const look = () => {
      const isDamaged = Object.values(this.replays).some((replay) => replay.isDamaged);
      const isDue = isDamaged || (repair ? repair.outcome !== "ok" : isPrecaution);
      if (!repair?.isAlive && isDue) repair = this.terminal.run("repair");
      this.isRepairing = repair?.isAlive === true;
      if (this.isRepairing) lookLater();
      else this.startServices();
    };
    const lookLater = () => this.machine.timeline.schedule(REPAIR_LOOK_MS, { label: "the operator looks", run: look });
    lookLater();
  }

  /** Does the next thing that brings all work to an end. False once nothing is left. */
  windDown() {
    if (this.isRepairing) return true;
    if (this.config.isBroken) this.config.edit(2);
    // First, since a step back of the clock makes a claim last, and a watcher may be waiting for its workspace.
    const claim = [...this.replays.claims.state.leases.values()].find(({ expiresAt }) => expiresAt);
    if (claim) return this.terminal.ensure("release", { path: claim.workspace.path, owner: claim.owner });
    return this.#serveWhatWaits() || this.#stopServices() || this.#clearWhatIsLeft();
  }

  /** The fleet runs until its queue is empty and its workers have reported, so that nothing owed is written off. */
  #serveWhatWaits() {
    const { terminal, config, machine } = this;
    const { inbox = [], retries = [], jobs, agents } = this.replays.fleet.state;
    if (inbox.length + retries.length === 0 && !jobs.values().some(({ start }) => start.remote)) return false;
    this.startServices();
    // Workers turn jobs down while their copy of the config is newer than the coordinator's.
    if (config.version > 1 && !this.#reload?.isAlive && this.#reload?.outcome !== "ok")
      this.#reload = terminal.run("reload");
    for (const { agent, schedule } of inbox) {
      const { switchedOn, backoff } = agents.get(agent).schedules.get(schedule);
      if (switchedOn === false || backoff) terminal.ensure("switch", { agent, schedule, on: true });
    }
    const farOff = retries.find(({ dueAt }) => Date.parse(dueAt) > machine.timeline.wall + LONGEST_RETRY_MS);
    if (farOff) terminal.ensure("cancel", { jobId: farOff.jobId, graceMs: 0 });
    return true;
  }

  #stopServices() {
    const { replays, terminal } = this;
    const isInUse = ({ state }) => state.supervisor || watchedJobs(state).length > 0;
    const workers = WORKERS.filter((worker) => isInUse(replays[worker]));
    for (const worker of workers) terminal.ensure("stop", { worker });
    return workers.length > 0 || (replays.fleet.state.supervisor && terminal.ensure("stop"));
  }

  #clearWhatIsLeft() {
    const { terminal } = this;
    const { fleet, claims, dispatch } = this.replays;
    if (this.machine.processes.living.size > 0) return true;
    const [jobId] = fleet.state.jobs.keys();
    if (jobId) return terminal.run("cancel", { jobId, graceMs: 0 });
    // Any command that writes takes on the hooks that have no watcher.
    if (watchedJobs(fleet.state).length > 0) return terminal.run("stop");
    const submissions = [...dispatch.state.unfinished.values()];
    const uncertain = submissions.find(uncertaintyOf);
    if (uncertain) return terminal.run("reconcile", { eventId: uncertain.eventId, decision: "drop" });
    const [{ eventId, payload } = {}] = submissions;
    if (eventId) return terminal.run("submit", { eventId, project: payload.project, waitMs: 2000 });
    return claims.state.leases.size > 0 && terminal.run("sweep");
  }
}
