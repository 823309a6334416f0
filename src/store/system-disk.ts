import fs from "node:fs";
import { basename, dirname } from "node:path";
import { systemCode } from "../errors/base.js";
import type { Disk, FileInfo, OpenFile } from "./disk.js";

const { O_RDONLY, O_RDWR, O_APPEND, O_CREAT } = fs.constants;
const FLAGS = { read: O_RDONLY, append: O_RDWR | O_APPEND, create: O_RDWR | O_APPEND | O_CREAT };
export const PRIVATE_FILE = 0o600;
const PRIVATE_DIRECTORY = 0o700;

let locking: typeof import("./lock.js") | undefined;

export const systemDisk: Disk = {
  open: (path, mode) => unlessMissing(() => openFile(fs.openSync(path, FLAGS[mode], PRIVATE_FILE))),
  stat(path) {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    return stats && infoOf(stats);
  },
  readFile: (path) => unlessMissing(() => fs.readFileSync(path)),
  writeFile: (path, content) => fs.writeFileSync(path, content, { mode: PRIVATE_FILE }),
  overwrite: (path, content) =>
    fs.writeFileSync(path, content, {
      mode: PRIVATE_FILE,
      flag: (fs.constants.O_WRONLY | fs.constants.O_CREAT) as never,
    }),
  replaceFile(path, content) {
    const draft = `${path}.${process.pid}.tmp`;
    try {
      this.writeFile(draft, content);
      fs.renameSync(draft, path);
    } catch (error) {
      this.remove(draft);
      throw error;
    }
  },
  rename: (from, to) => fs.renameSync(from, to),
  copyFile(from, to) {
    fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
    fs.chmodSync(to, PRIVATE_FILE);
  },
  list: (directory) => unlessMissing(() => fs.readdirSync(directory)) ?? [],
  space(path) {
    const stats = unlessMissing(() => fs.statfsSync(path));
    if (!stats) return undefined;
    const { bavail, blocks, bsize, ffree, files } = stats;
    return { freeBytes: bavail * bsize, totalBytes: blocks * bsize, freeFiles: ffree, totalFiles: files };
  },
  makeDirectory: (path) => fs.mkdirSync(path, { recursive: true, mode: PRIVATE_DIRECTORY }) !== undefined,
  makePrivate: (directory) => fs.chmodSync(directory, PRIVATE_DIRECTORY),
  syncDirectory(path) {
    const directory = openFile(fs.openSync(path, O_RDONLY));
    try {
      directory.sync();
    } finally {
      directory.close();
    }
  },
  remove: (path) => fs.rmSync(path, { recursive: true, force: true }),
  async withLock(path, work) {
    // Loaded on the first write, so that commands that only read do not pay for it.
    locking ??= await import("./lock.js");
    return locking.withLock(path, work);
  },
  watch(path, onChange) {
    try {
      const name = basename(path);
      const watcher = fs.watch(dirname(path), { persistent: false }, (_, changed) => changed === name && onChange());
      watcher.on("error", onChange);
      return () => watcher.close();
    } catch {
      // No directory yet, or no watches left in the kernel. Followers poll as well.
      return () => {};
    }
  },
};

function openFile(descriptor: number): OpenFile {
  return {
    info: () => infoOf(fs.fstatSync(descriptor)),
    read(offset, length) {
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, length, offset));
    },
    append(bytes) {
      const written = fs.writeSync(descriptor, bytes);
      if (written === bytes.length) return;
      const message = `only ${written} of ${bytes.length} bytes fitted on the disk`;
      throw Object.assign(new Error(message), { code: "ENOSPC", syscall: "write" });
    },
    sync: () => fs.fsyncSync(descriptor),
    close: () => fs.closeSync(descriptor),
  };
}

function infoOf(stats: fs.Stats): FileInfo {
  const { dev, ino, size, mtimeMs } = stats;
  return { id: `${dev}:${ino}`, size, modifiedMs: mtimeMs, isDirectory: stats.isDirectory(), isFile: stats.isFile() };
}

function unlessMissing<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  }
}
