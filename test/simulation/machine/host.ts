import { ProcessTable } from "../../../src/adapters/processes/process-table.js";
import { clockOf } from "./clock.js";
import { diskOn, systemError } from "./disk.js";
import { WrappedRun } from "./wrapper.js";

/** Thrown at a dead process by whatever it touches, so that the rest of its code has no effect. */
export class Killed extends Error {}

/** The `Host` of one simulated Node process. */
export function hostOf(machine, self) {
  const { medium, timeline, processes, faults } = machine;
  const insistAlive = () => {
    if (!self.isAlive) throw new Killed();
  };
  const enter = () => {
    insistAlive();
    faults.maybeInterrupt(self);
    insistAlive();
  };
  const crashPoint = (where, path) => {
    const crash = faults.crashDue(self, where, path);
    return crash && (() => insistAlive(crash()));
  };
  const noteFailure = (hasFailed) => {
    self.hasMetDiskFault ||= hasFailed;
    return hasFailed;
  };
  const disk = diskOn(medium, {
    now: () => timeline.wall,
    enter,
    crashPoint,
    isFull: () => noteFailure(faults.isOutOfRoom()),
    isSyncFailing: () => noteFailure(faults.isSyncFailing()),
    partOf: (length) => faults.partOf(length),
    onRead() {},
    onChange: (path) => machine.noteChange(path),
  });

  return {
    clock: clockOf(timeline, self),
    disk: {
      ...disk,
      async withLock(path, work) {
        insistAlive();
        // The real lock is a directory.
        if (noteFailure(faults.isOutOfRoom(0.3))) throw systemError("ENOSPC", "mkdir", `${path}.lock`);
        return machine.locks.request(self, path, work);
      },
      watch: (path, onChange) => machine.watch(self, path, onChange),
    },
    processes: new ProcessTable(processes.sourceFor(enter), self.pid),

    openLink: (end) => machine.network.openLink(self, end),
    serveWebhooks: async (receiver) => machine.network.serveWebhooks(self, receiver),

    async spawnGated(request) {
      request.files.folder.reserveExit();
      const run = new WrappedRun(machine, self, request);
      machine.runs.set(run.id, run);
      const { gate } = run;
      await machine.yieldTurn(self);
      const open = () => {
        crashPoint("before opening a gate", run.id)?.();
        gate.open();
        crashPoint("after opening a gate", run.id)?.();
      };
      return { ...gate, open };
    },

    async spawnWatcher(kind, ...operands) {
      enter();
      const standby = processes.start({ name: `${kind} watcher`, parent: self.pid });
      let isDecided = false;
      const decide = (action) => () => {
        if (!isDecided && standby.isAlive) action();
        isDecided = true;
      };
      const release = decide(() => machine.startWatcher(standby, kind, ...operands));
      self.onDeath.push(release);
      await machine.yieldTurn(self);
      return { pid: standby.pid, release, dismiss: decide(() => processes.end(standby)) };
    },
  };
}
