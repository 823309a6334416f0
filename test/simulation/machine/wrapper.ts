import { RUN_VARIABLE } from "../../../src/adapters/processes/process-table.js";
import { diskOn, FAULTLESS } from "./disk.js";

const [KILLED, TERMINATED] = [137, 143];

/** One run under the `sh` wrapper of gate.ts. Its public fields are the ground truth that ledgers are held against. */
export class WrappedRun {
  wrapper;
  program;
  exitCode;
  wasSignalled = false;
  /** The text of its exit file, once it has left one. */
  leftStatus;
  #isGateShut = true;

  constructor(
    private readonly machine,
    private readonly spawner,
    readonly request,
  ) {
    this.id = request.env[RUN_VARIABLE];
    this.wrapper = machine.processes.start({ name: "wrapper", parent: spawner.pid, marks: request.env });
    spawner.onDeath.push(() => this.#unlatch(false));
  }

  get isRunning() {
    return this.program?.isAlive === true;
  }

  get gate() {
    const { spawner, wrapper, machine } = this;
    const exited = new Promise((run) => {
      const announce = { owner: spawner, run, background: true, label: "hears that its child exited" };
      wrapper.onDeath.push(() => spawner.isAlive && machine.timeline.schedule(0, announce));
    });
    return { pid: wrapper.pid, open: () => this.#unlatch(true), close: () => this.#unlatch(false), exited };
  }

  #unlatch(isOpened) {
    if (!this.#isGateShut) return;
    this.#isGateShut = false;
    if (isOpened) this.#soon("starts its program", () => this.#startProgram());
    else this.#soon("finds its gate closed", () => this.#leave("unstarted"));
  }

  #startProgram() {
    const { machine, wrapper, request } = this;
    const { processes, timeline, random } = machine;
    const program = processes.start({ name: "program", parent: wrapper.pid, group: wrapper.pid, marks: request.env });
    const exitAfter = (ms, code) => {
      const run = () => {
        this.exitCode = code;
        processes.end(program);
      };
      timeline.schedule(ms, { owner: program, run, label: `exits with ${code}`, canInterrupt: true });
    };
    this.program = program;
    exitAfter(random.below(random.pick([20, 300, 300, 3000])), random.pick([0, 0, 0, 1, 7]));
    const heedsTerm = random.chance(0.7);
    program.onTerm = () => heedsTerm && exitAfter(random.below(50), TERMINATED);
    wrapper.onTerm = () => Object.assign(this, { wasSignalled: true });
    program.onDeath.push(() => {
      this.exitCode ??= KILLED;
      this.#soon("leaves the status", () => this.#leave(`${this.exitCode}${this.wasSignalled ? " signalled" : ""}`));
    });
    machine.onProgramStart(this);
  }

  #leave(status) {
    const { medium, timeline, processes } = this.machine;
    const { path } = this.request.files.folder;
    // Its room was reserved, so a full disk does not stop it.
    const disk = diskOn(medium, { ...FAULTLESS, now: () => timeline.wall });
    if (disk.stat(path)) disk.writeFile(`${path}/exit`, `${status}\n`);
    this.leftStatus = status;
    this.#soon("exits", () => processes.end(this.wrapper));
  }

  #soon(label, run) {
    const { timeline, random } = this.machine;
    if (this.wrapper.isAlive)
      timeline.schedule(random.below(4), { owner: this.wrapper, run, label, canInterrupt: true });
  }
}
