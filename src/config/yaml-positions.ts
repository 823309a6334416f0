import { EVENT_ID, getScalarValue, parseEvents } from "js-yaml";
import { OLDER_SPELLINGS } from "./spellings.js";

export type KeyPath = readonly (string | number)[];

interface Place {
  offset: number;
  scalar?: string;
  children: Map<string, Place>;
}

/** Finds the line of a key. Built only when there is something to report. */
export class YamlPositions {
  readonly #root: Place;

  readonly #lineStarts: number[];

  constructor(text: string) {
    this.#root = placesIn(text);
    this.#lineStarts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  }

  /** The line of the key, or of the nearest key above it that the file has. */
  lineOf(path: KeyPath): number {
    let place = this.#root;
    for (const key of path) {
      const child = childOf(place, String(key));
      if (!child) break;
      place = child;
    }
    let [low, high] = [0, this.#lineStarts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#lineStarts[middle] ?? 0) <= place.offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

function childOf({ children }: Place, key: string): Place | undefined {
  const merged = children.get("<<");
  return (
    children.get(key) ??
    children.get(OLDER_SPELLINGS.get(key) ?? key) ??
    [...children.values()].find((item) => item.children.get("name")?.scalar === key) ??
    merged?.children.get(key)
  );
}

function placesIn(text: string): Place {
  const events = parseEvents(text, {}).values();
  const anchors = new Map<string, Place>();

  /** The next node, or nothing at the end of its parent. */
  function read(): Place | undefined {
    const event = events.next().value;
    if (!event || event.type === EVENT_ID.POP) return undefined;
    if (event.type === EVENT_ID.DOCUMENT) return read();
    const anchor = text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      return { children: new Map(), ...anchors.get(anchor), offset: event.anchorStart };
    }
    const place: Place = { offset: 0, children: new Map() };
    anchors.set(anchor, place);
    if (event.type === EVENT_ID.SCALAR) {
      return Object.assign(place, { offset: Math.max(0, event.valueStart), scalar: getScalarValue(text, event) });
    }
    place.offset = event.start;
    for (let node = read(); node; node = read()) {
      if (event.type === EVENT_ID.SEQUENCE) place.children.set(String(place.children.size), node);
      else place.children.set(node.scalar ?? "", { children: new Map(), ...read(), offset: node.offset });
    }
    return place;
  }

  return read() ?? { offset: 0, children: new Map() };
}
