import type { Exit } from "../../commands/runs.js";
import { type Disk, withFile } from "../../store/disk.js";

export const DEFAULT_MAX_OUTPUT_BYTES = 2_000_000_000;

const EXIT_BYTES = 16;
const INPUT_PREFIX = "input.";

export const isExitFile = (path: string) => path.endsWith("/exit");

/** The files of one run of a program. */
export class RunFolder {
  constructor(
    private readonly disk: Disk,
    readonly path: string,
  ) {}

  get stdout(): string {
    return `${this.path}/stdout`;
  }

  get stderr(): string {
    return `${this.path}/stderr`;
  }

  get exit(): string {
    return `${this.path}/exit`;
  }

  get cut(): string {
    return `${this.path}/cut`;
  }

  /** Only a job that herdctl ran has this. */
  get prompt(): string {
    return `${this.path}/prompt`;
  }

  /** The wrapper leaves this file if it could not write all of the program's output. */
  get isOutputCut(): boolean {
    return this.disk.stat(this.cut) !== undefined;
  }

  get outputBytes(): number {
    return (this.disk.stat(this.stdout)?.size ?? 0) + (this.disk.stat(this.stderr)?.size ?? 0);
  }

  /** Inputs can hold secrets, so they last only as long as the run. */
  input(name: string): string {
    return `${this.path}/${INPUT_PREFIX}${name}`;
  }

  inputs(): string[] {
    return this.disk.list(this.path).flatMap((name) => (name.startsWith(INPUT_PREFIX) ? `${this.path}/${name}` : []));
  }

  removeInputs(): void {
    for (const path of this.inputs()) this.disk.remove(path);
  }

  /** The wrapper writes over this in place, so the exit status fits even if the program has filled the disk. */
  reserveExit(): void {
    this.disk.writeFile(this.exit, " ".repeat(EXIT_BYTES));
  }

  /** For a status that the wrapper did not live to see. */
  writeExit(code: number, wasSignalled: boolean): void {
    this.disk.writeFile(this.exit, `${code}${wasSignalled ? " signalled" : ""}\n`);
  }

  readExit(): Exit | undefined {
    return withFile(this.disk, this.exit, (file): Exit | undefined => {
      const [, status, signalled] = /^(\d+|unstarted)( signalled)?\n/.exec(file.read(0, EXIT_BYTES).toString()) ?? [];
      if (!status) return undefined;
      const atMs = Math.ceil(file.info().modifiedMs);
      return status === "unstarted" ? { ran: false, atMs } : { ran: true, atMs, code: +status, signalled: !!signalled };
    });
  }
}
