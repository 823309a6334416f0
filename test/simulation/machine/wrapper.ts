import { basename } from "node:path";
import { RUN_VARIABLE } from "../../../src/adapters/processes/process-table.js";
import { diskOn, FAULTLESS } from "./disk.js";
import { behaviourOf } from "./programs.js";

const [KILLED, TERMINATED] = [137, 143];

/** One run under the `sh` wrapper of gate.ts. Its public fields are the ground truth that ledgers are held against. */
export class WrappedRun {
  wrapper;
  program;
  exitCode;
  /** What its program is to do, once that has started. */
  behaviour;
  printed = "";
  wasSignalled = false;
  /** The text of its exit file, once it has left one. */
  leftStatus;
  #isGateShut = true;

  constructor(
    private readonly machine,
    readonly spawner,
    readonly request,
  ) {
    // A shell hook has its job's id in its environment, and its own as its folder's name.
    const folder = basename(request.files.folder.path);
    this.id = folder.startsWith("hook-") ? folder : request.env[RUN_VARIABLE];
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
    const exitAfter = (ms, code, lastWords) => {
      const run = () => {
        this.#print(lastWords);
        this.exitCode = code;
        processes.end(program);
      };
      timeline.schedule(ms, { owner: program, run, label: `exits with ${code}`, canInterrupt: true });
    };
    this.program = program;
    this.behaviour = behaviourOf(request, random);
    const { firstWords, lastWords, ms, exitCode, heedsTerm } = this.behaviour;
    this.#print(firstWords);
    exitAfter(ms, exitCode, lastWords);
    program.onTerm = () => heedsTerm && exitAfter(random.below(50), TERMINATED);
    wrapper.onTerm = () => Object.assign(this, { wasSignalled: true });
    program.onDeath.push(() => {
      this.exitCode ??= KILLED;
      this.#soon("leaves the status", () => this.#leave(`${this.exitCode}${this.wasSignalled ? " signalled" : ""}`));
    });
    machine.ran.push(this);
    machine.onProgramStart(this);
  }

  get #disk() {
    const { medium, timeline } = this.machine;
    return diskOn(medium, { ...FAULTLESS, now: () => timeline.wall });
  }

  #print(text) {
    if (!text) return;
    this.printed += text;
    this.#disk.open(this.request.files.folder.stdout, "create")?.append(Buffer.from(text));
  }

  #leave(status) {
    const { processes } = this.machine;
    const { path } = this.request.files.folder;
    // Its room was reserved, so a full disk does not stop it.
    if (this.#disk.stat(path)) this.#disk.writeFile(`${path}/exit`, `${status}\n`);
    this.leftStatus = status;
    this.#soon("exits", () => processes.end(this.wrapper));
  }

  #soon(label, run) {
    const { timeline, random } = this.machine;
    if (this.wrapper.isAlive)
      timeline.schedule(random.below(4), { owner: this.wrapper, run, label, canInterrupt: true });
  }
}
