import type { Disk } from "../../store/disk.js";

/** What the wrapper left on disk. */
export type Exit =
  | { ran: false; atMs: number }
  | {
      ran: true;
      atMs: number;
      /** 128 plus the signal's number, if a signal ended the program. */
      code: number;
      /** Whether the run was told to stop before the program ended. */
      signalled: boolean;
    };

const INPUT_PREFIX = "input.";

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

  /** Inputs can hold secrets, so they last only as long as the run. */
  input(name: string): string {
    return `${this.path}/${INPUT_PREFIX}${name}`;
  }

  removeInputs(): void {
    for (const name of this.disk.list(this.path)) {
      if (name.startsWith(INPUT_PREFIX)) this.disk.remove(`${this.path}/${name}`);
    }
  }

  readExit(): Exit | undefined {
    const path = `${this.path}/exit`;
    const info = this.disk.stat(path);
    const [, status, signalled] =
      /^(\d+|unstarted)( signalled)?\n$/.exec(String(info && this.disk.readFile(path))) ?? [];
    if (!info || !status) return undefined;
    const atMs = Math.ceil(info.modifiedMs);
    return status === "unstarted" ? { ran: false, atMs } : { ran: true, atMs, code: +status, signalled: !!signalled };
  }
}
