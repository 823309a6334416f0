import { type Node, parseTree } from "jsonc-parser";

// The library's own edits reformat a member's neighbours. These add and remove one member, and touch no other byte.

export type JsonPath = (string | number)[];

/** Appends to the list at a path, and makes the path if it is missing or null. */
export function withItem(text: string, path: string[], item: unknown): string {
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? (text.trim() === "{}" ? "  " : "");
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const nested = (keys: string[]) => keys.reduceRight<unknown>((inner, key) => ({ [key]: inner }), [item]);
  const shown = (value: unknown, depth: number) =>
    JSON.stringify(value, undefined, unit).replaceAll("\n", newline + unit.repeat(depth));

  const nodes = nodesAlong(text, path);
  const depth = nodes.length - 1;
  const parent = nodes[depth] as Node;
  const last = parent.children?.at(-1);
  if (!last) return splice(text, parent.offset, endOf(parent), shown(nested(path.slice(depth)), depth));
  const gap = /\s*$/.exec(text.slice(0, last.offset))?.[0];
  const member =
    depth === path.length
      ? shown(item, depth + 1)
      : `"${path[depth]}": ${shown(nested(path.slice(depth + 1)), depth + 1)}`;
  return splice(text, endOf(last), endOf(last), `,${gap}${member}`);
}

export function without(text: string, path: JsonPath): string {
  const value = nodesAlong(text, path).at(-1) as Node;
  const member = value.parent?.type === "property" ? value.parent : value;
  const parent = member.parent as Node;
  const siblings = parent.children ?? [];
  const [before, after] = [-1, 1].map((step) => siblings[siblings.indexOf(member) + step]);
  if (before) return splice(text, endOf(before), endOf(member), "");
  return after ? splice(text, member.offset, after.offset, "") : splice(text, parent.offset + 1, endOf(parent) - 1, "");
}

/** The root, and each value on the way as far as they exist. Of two equal keys the last counts, as in `JSON.parse`. */
function nodesAlong(text: string, path: JsonPath): Node[] {
  const nodes = [parseTree(text) as Node];
  for (const key of path) {
    const children = nodes.at(-1)?.children;
    const next =
      typeof key === "number"
        ? children?.[key]
        : children?.findLast((property) => property.children?.[0]?.value === key)?.children?.[1];
    if (!next) break;
    nodes.push(next);
  }
  return nodes;
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function splice(text: string, start: number, end: number, inserted: string): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
