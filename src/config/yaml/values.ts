import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { type Data, isData, MOST_VALUES, TOO_MANY_VALUES } from "../data.js";
import { errorAt, parseDocument } from "./document.js";

const NULL = /^(?:~|null|Null|NULL|)$/;

/**
 * The values in a YAML text. An alias gives the same object as its anchor, so nothing is expanded here.
 * `toJS()` is not used: it searches the document for each alias, and converts a block again for each merge.
 */
export function parseValues(text: string): unknown {
  const anchors = new Map<string, unknown>();
  let mergedKeys = 0;
  const errorIn = (node: ParsedNode, message: string) => errorAt(text, node.range[0], message);

  function read(node: ParsedNode | null | undefined): unknown {
    if (!node) return null;
    if (isAlias(node)) {
      if (!anchors.has(node.source)) throw errorIn(node, "this alias has no anchor before it");
      return anchors.get(node.source);
    }
    const value = isScalar(node) ? scalarValue(node) : isSeq(node) ? [] : {};
    if (node.anchor) anchors.set(node.anchor, value);
    if (isSeq(node)) for (const item of node.items) (value as unknown[]).push(read(item as ParsedNode));
    else if (isMap(node)) readPairs(node, value as Data);
    return value;
  }

  function readPairs({ items }: YAMLMap.Parsed, data: Data): void {
    const written = new Set<string>();
    for (const { key, value } of items) {
      if (isScalar(key) && key.type === "PLAIN" && key.value === "<<") {
        for (const source of [read(value)].flat()) mergeInto(data, source, key);
        continue;
      }
      // YAML reads `{enabled:true}` as one key with no value, which would be left out like any empty setting.
      if (!value && isScalar(key) && key.type === "PLAIN" && String(key.value).includes(":"))
        throw errorIn(key, "a space must follow the colon after a key");
      const name = read(key);
      if (typeof name === "object" && name) throw errorIn(key, "a key cannot be a list or a block of keys");
      if (written.has(String(name))) throw errorIn(key, "duplicated mapping key");
      written.add(String(name));
      setKey(data, String(name), read(value));
    }
  }

  function mergeInto(data: Data, source: unknown, at: ParsedNode): void {
    if (!isData(source)) throw errorIn(at, "expected a block of keys after <<, or a list of them");
    for (const key of Object.keys(source)) {
      if (++mergedKeys > MOST_VALUES) throw errorIn(at, `it ${TOO_MANY_VALUES}`);
      if (!Object.hasOwn(data, key)) setKey(data, key, source[key]);
    }
  }

  return read(parseDocument(text)?.contents) ?? {};
}

/**
 * A plain scalar becomes a number or boolean only if that gives the same text back. So where text is meant,
 * `1.10`, `007` and an 18-digit id arrive as they were written.
 */
function scalarValue({ value, type, tag }: Scalar): unknown {
  const text = String(value);
  if (tag ? tag === "!" || tag.endsWith(":str") : type !== "PLAIN") return text;
  if (NULL.test(text)) return null;
  if (text === "true" || text === "false") return text === "true";
  const number = Number(text);
  return Number.isFinite(number) && String(number) === text ? number : text;
}

/** Assigning to `__proto__` would set the prototype. */
function setKey(data: Data, key: string, value: unknown): void {
  if (key === "__proto__") Object.defineProperty(data, key, { value, enumerable: true, configurable: true });
  else data[key] = value;
}
