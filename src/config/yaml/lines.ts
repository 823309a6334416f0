import { isAlias, isMap, isScalar, isSeq, LineCounter, type ParsedNode } from "yaml";
import type { KeyPath } from "../data.js";
import { OLDER_SPELLINGS } from "../spellings.js";
import { parseDocument } from "./document.js";
import type { YamlFile } from "./file.js";

/** A value, and the node whose line is reported for it: its key, or itself in a list. */
type Entry = { at: ParsedNode; value: ParsedNode | null };

/** A file is parsed again for its lines only when there is something to report. */
const finders = new WeakMap<YamlFile, (path: KeyPath) => number>();

/** The line of a key, or of the nearest key above it that the file has. */
export function lineOf(file: YamlFile, path: KeyPath): number {
  return finders.getOrInsertComputed(file, lineFinder)(path);
}

function lineFinder({ text }: YamlFile): (path: KeyPath) => number {
  const document = parseDocument(text);
  const lines = new LineCounter();
  for (const { index } of text.matchAll(/^|(?<=\n|\r(?!\n))/g)) lines.addNewLine(index);
  const resolve = (node: ParsedNode | null) =>
    (document && isAlias(node) ? node.resolve(document) : node) as ParsedNode | null;
  const known = new Map<ParsedNode | null, Map<string, Entry>>();
  const entriesOf = (node: ParsedNode | null) => known.get(node) ?? listEntries(node);

  function listEntries(node: ParsedNode | null): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    // Before it is filled, since an alias can lead back to its own anchor.
    known.set(node, entries);
    const addAll = (more: Iterable<[string, Entry]>) => {
      for (const [key, entry] of more) entries.getOrInsert(key, entry);
    };
    if (isAlias(node)) addAll(entriesOf(resolve(node)));
    else if (isSeq(node)) {
      const items = (node.items as ParsedNode[]).map((item) => ({ at: item, value: item }));
      addAll(items.map((item, index) => [String(index), item]));
      // Schedules that are written as a list are reported by name.
      addAll(items.map((item) => [textOf(resolve(entriesOf(item.value).get("name")?.value ?? null)), item]));
    } else if (isMap(node)) {
      addAll(node.items.map(({ key, value }) => [textOf(key), { at: key, value }]));
      const merged = resolve(entries.get("<<")?.value ?? null);
      for (const source of isSeq(merged) ? merged.items : [merged]) addAll(entriesOf(source as ParsedNode | null));
    }
    return entries;
  }

  return (path) => {
    const root = document?.contents;
    if (!root) return 1;
    let entry: Entry = { at: root, value: root };
    for (const key of path.map(String)) {
      const entries = entriesOf(entry.value);
      const child = entries.get(key) ?? entries.get(OLDER_SPELLINGS.get(key) ?? key);
      if (!child) break;
      entry = child;
    }
    return lines.linePos(entry.at.range[0]).line;
  };
}

function textOf(node: unknown): string {
  return isScalar(node) ? String(node.value) : "";
}
