import { basename, dirname } from "node:path";

export function systemError(code, syscall, path) {
  return Object.assign(new Error(`${code}: ${syscall} '${path}'`), { code, syscall });
}

/** What a disk asks of whoever decides its faults. With these answers it has none. */
export const FAULTLESS = {
  now: () => 0,
  /** Called before every operation. Other processes may run here, and this one may turn out to be dead. */
  enter() {},
  /** Called where a crash would leave a different disk. Gives a function that crashes, if one is due. */
  crashPoint: (_where, _path) => undefined,
  isFull: () => false,
  isSyncFailing: () => false,
  /** How much of an interrupted write lands. */
  partOf: (_length) => 0,
  onRead(_path, _length) {},
  onChange(_path) {},
};

/** A `Disk` on a medium, but for its lock and its watches. */
export function diskOn(medium, hooks) {
  const find = (path) => {
    hooks.enter();
    return medium.find(path);
  };
  const beginWrite = (operation, path) => {
    hooks.enter();
    hooks.crashPoint(`before ${operation}`, path)?.();
  };
  const needRoom = (syscall, path) => {
    if (hooks.isFull()) throw systemError("ENOSPC", syscall, path);
  };
  const parentOf = (path) => {
    const parent = medium.find(dirname(path));
    if (!parent) throw systemError("ENOENT", "open", path);
    return parent;
  };
  const name = (path, node) => {
    if (node) parentOf(path).entries.set(basename(path), node);
    else medium.remove(path);
    hooks.onChange(path);
    return node;
  };
  const create = (path) => {
    needRoom("open", path);
    return name(path, medium.newFile(undefined, hooks.now()));
  };

  function append(file, path, bytes, operation) {
    const crash = hooks.crashPoint(`part-way through ${operation}`, path);
    const isFull = !crash && hooks.isFull();
    const landed = crash || isFull ? bytes.subarray(0, hooks.partOf(bytes.length)) : bytes;
    Object.assign(file, { bytes: Buffer.concat([file.bytes, landed]), modifiedMs: hooks.now() });
    hooks.onChange(path);
    crash?.();
    if (isFull) throw systemError("ENOSPC", "write", path);
  }

  function sync(path, makeDurable) {
    beginWrite("fsync", path);
    if (hooks.isSyncFailing()) throw systemError("EIO", "fsync", path);
    makeDurable();
    hooks.crashPoint("after fsync", path)?.();
  }

  const opened = (file, path) => ({
    info() {
      hooks.enter();
      return infoOf(file);
    },
    read(offset, length) {
      hooks.enter();
      const bytes = file.bytes.subarray(offset, offset + length);
      hooks.onRead(path, bytes.length);
      return bytes;
    },
    append(bytes) {
      beginWrite("append", path);
      append(file, path, bytes, "append");
    },
    sync: () => sync(path, () => Object.assign(file, { synced: file.bytes.length })),
    close() {},
  });

  const disk = {
    open(path, mode) {
      let file = find(path);
      if (!file && mode === "create" && medium.find(dirname(path))) {
        beginWrite("create", path);
        file = medium.find(path) ?? create(path);
      }
      return file && opened(file, path);
    },
    stat(path) {
      const node = find(path);
      return node && infoOf(node);
    },
    readFile: (path) => disk.open(path, "read")?.read(0, Number.MAX_SAFE_INTEGER),
    writeFile(path, content) {
      beginWrite("write", path);
      append(create(path), path, Buffer.from(content), "write");
    },
    replaceFile(path, content) {
      beginWrite("replace", path);
      needRoom("write", path);
      name(path, medium.newFile(Buffer.from(content), hooks.now()));
    },
    rename(from, to) {
      beginWrite("rename", to);
      name(to, medium.find(from));
      name(from, undefined);
    },
    overwrite: (path, content) => disk.writeFile(path, content),
    copyFile: (from, to) => disk.writeFile(to, disk.readFile(from)),
    list: (path) => [...(find(path)?.entries.keys() ?? [])].sort(),
    space: () => ({ freeBytes: hooks.isFull() ? 0 : 1e12, totalBytes: 1e12 }),
    makeDirectory(path) {
      if (find(path)) return false;
      beginWrite("mkdir", path);
      needRoom("mkdir", path);
      medium.makeDirectories(path);
      return true;
    },
    makePrivate: () => hooks.enter(),
    syncDirectory: (path) =>
      sync(path, () => {
        const directory = medium.find(path);
        directory.syncedEntries = new Map(directory.entries);
      }),
    remove(path) {
      if (!find(path)) return;
      beginWrite("remove", path);
      name(path, undefined);
    },
  };
  return disk;
}

function infoOf({ id, bytes, modifiedMs, entries }) {
  return { id: String(id), size: bytes.length, modifiedMs, isDirectory: !!entries, isFile: !entries };
}
