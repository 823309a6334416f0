export interface FileInfo {
  /** Changes when another file replaces this one under the same name. */
  id: string;
  size: number;
  modifiedMs: number;
  isDirectory: boolean;
  isFile: boolean;
}

export interface OpenFile {
  info(): FileInfo;
  /** Returns fewer bytes only at the end of the file. */
  read(offset: number, length: number): Buffer;
  /** One write to the end of the file. Throws if it was cut short. */
  append(bytes: Buffer): void;
  sync(): void;
  close(): void;
}

/**
 * The file system, as the store and the services use it. Whatever is created is private to the user.
 * A missing path gives `undefined` or nothing; every other failure throws.
 */
export interface Disk {
  open(path: string, mode: "read" | "append" | "create"): OpenFile | undefined;
  stat(path: string): FileInfo | undefined;
  readFile(path: string): Buffer | undefined;
  writeFile(path: string, content: Buffer | string): void;
  /** Writes over the start of a file, which it may create. Not synced. */
  overwrite(path: string, content: string): void;
  /** Readers see the old content or the new, never a part. Not synced: for caches. */
  replaceFile(path: string, content: Buffer | string): void;
  /** Atomically replaces anything at `to`. */
  rename(from: string, to: string): void;
  copyFile(from: string, to: string): void;
  list(directory: string): string[];
  /** The free and total space of the file system that holds the path. */
  space(path: string): { freeBytes: number; totalBytes: number; freeFiles?: number; totalFiles?: number } | undefined;
  /** Makes its parents too. False if it was there already. */
  makeDirectory(path: string): boolean;
  makePrivate(directory: string): void;
  syncDirectory(path: string): void;
  remove(path: string): void;
  /** Runs synchronous work under the path's lock. The lock can have two holders, so it is only an optimization. */
  withLock<Result>(path: string, work: () => Result): Promise<Result>;
  /** Calls `onChange` when the file may have changed. Changes can be missed. It does not keep the process alive. */
  watch(path: string, onChange: () => void): () => void;
}

/** Runs `work` on the open file and closes it. `undefined` if there is no such file. */
export function withFile<Result>(disk: Disk, path: string, work: (file: OpenFile) => Result): Result | undefined {
  const file = disk.open(path, "read");
  try {
    return file && work(file);
  } finally {
    file?.close();
  }
}

export function isSameFile(a: FileInfo | undefined, b: FileInfo | undefined): boolean {
  return a?.id === b?.id && a?.size === b?.size && a?.modifiedMs === b?.modifiedMs;
}
