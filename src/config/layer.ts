import { type ConfigProblem, invalidConfig } from "../errors/config.js";
import {
  type Data,
  DEEPEST_NESTING,
  isData,
  type KeyPath,
  MOST_VALUES,
  mergeData,
  TOO_DEEP,
  TOO_MANY_VALUES,
  valueAt,
} from "./data.js";
import type { YamlFile } from "./yaml/file.js";
import { lineOf } from "./yaml/lines.js";

/** One source of settings: a file, or a block of one such as `defaults` or `overrides`. */
export interface Layer {
  data: Data;
  /** Absent for settings that were given as an object. */
  file?: YamlFile;
  /** Where in the file the block is. */
  at: KeyPath;
  /** What its relative paths are relative to. */
  baseDir: string;
  /** Settings given in code have no variables: `${…}` in them is text. */
  isLiteral?: boolean;
}

const MOST_CHARACTERS = 64_000_000;

/** A layer with its own copy of the data. A key with nothing after it counts as absent, and so unsets nothing. */
export function layerOf(raw: unknown, baseDir: string, file?: YamlFile): Layer {
  const refuse = (message: string) =>
    invalidConfig([{ file: file?.path, line: file && lineOf(file, []), path: "", message }], file?.path);
  let [values, characters] = [0, 0];
  const copy = (value: unknown, depth: number): unknown => {
    // Aliases let a few lines stand for billions of values, or for a loop.
    if (++values > MOST_VALUES) throw refuse(TOO_MANY_VALUES);
    if (depth > DEEPEST_NESTING) throw refuse(TOO_DEEP);
    if (typeof value === "string") characters += value.length;
    if (characters > MOST_CHARACTERS)
      throw refuse(`has more than the limit of ${MOST_CHARACTERS} characters in its values`);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    if (!isData(value)) return value;
    const data: Data = {};
    for (const key of Object.keys(value)) {
      if (key === "__proto__") throw refuse("__proto__ cannot be used as a key");
      // Top-level `x-` keys are a place to keep anchors.
      const isAnchorHolder = depth === 0 && key.startsWith("x-");
      if (value[key] != null && !isAnchorHolder) data[key] = copy(value[key], depth + 1);
    }
    return data;
  };
  const data = copy(raw, 0);
  if (!isData(data)) throw refuse("expected keys and values, such as `name: value`");
  return { data, file, at: [], baseDir };
}

/** The block at a path, as a layer of its own: one, or none if there is no such block. */
export function within(layer: Layer, path: KeyPath, baseDir = layer.baseDir): Layer[] {
  const data = valueAt(layer.data, path);
  return isData(data) ? [{ data, file: layer.file, at: [...layer.at, ...path], baseDir }] : [];
}

/** Later layers win. Blocks merge key by key, and lists are replaced. */
export function merge(layers: Layer[]): Data {
  return layers.reduce<Data>((merged, { data }) => mergeData(merged, data), {});
}

/** The layer whose value at this path wins. */
export function winningLayer(layers: Layer[], path: KeyPath): Layer | undefined {
  return layers.findLast(({ data }) => valueAt(data, path) !== undefined);
}

export function problemAt({ file, at }: Layer, path: KeyPath, message: string): ConfigProblem {
  const full = [...at, ...path];
  const key = full.map((part, index) => (typeof part === "number" ? `[${part}]` : index ? `.${part}` : part)).join("");
  return { file: file?.path, line: file && lineOf(file, full), path: key, message };
}
