import { basename, dirname } from "node:path";

const NOTHING = Buffer.alloc(0);

/**
 * The files of a machine, as they are and as a power loss would find them. A file's bytes last only up to `synced`, and
 * a name only once its directory has been synced. Buffers are never changed in place.
 */
export class Medium {
  #lastId = 0;
  root = this.newDirectory();

  newDirectory() {
    return { id: ++this.#lastId, entries: new Map(), syncedEntries: new Map(), bytes: NOTHING, modifiedMs: 0 };
  }

  newFile(bytes = NOTHING, modifiedMs = 0) {
    return { id: ++this.#lastId, bytes, synced: 0, modifiedMs };
  }

  find(path, entries = "entries") {
    let node = this.root;
    for (const name of namesIn(path)) node = node?.[entries]?.get(name);
    return node;
  }

  /** What this path is certain to name after a power loss. */
  findDurable(path) {
    return this.find(path, "syncedEntries");
  }

  makeDirectories(path, { isDurable = false } = {}) {
    let node = this.root;
    for (const name of namesIn(path)) {
      if (!node.entries.has(name)) node.entries.set(name, this.newDirectory());
      if (isDurable) node.syncedEntries.set(name, node.entries.get(name));
      node = node.entries.get(name);
    }
    return node;
  }

  remove(path) {
    this.find(dirname(path))?.entries.delete(basename(path));
  }

  /** Every file at or under a path, as `[path, file]`. */
  filesUnder(path, node = this.find(path)) {
    if (!node?.entries) return node ? [[path, node]] : [];
    return [...node.entries].flatMap(([name, child]) => this.filesUnder(`${path}/${name}`, child));
  }
}

const splitPaths = new Map();
const MOST_SPLIT_PATHS = 10_000;

/** Splitting paths would otherwise be the largest cost of a run. */
function namesIn(path) {
  if (splitPaths.size > MOST_SPLIT_PATHS) splitPaths.clear();
  if (!splitPaths.has(path)) splitPaths.set(path, path.split("/").filter(Boolean));
  return splitPaths.get(path);
}
