export type Data = Record<string, unknown>;
export type KeyPath = readonly (string | number)[];

export const MOST_VALUES = 2_000_000;
export const DEEPEST_NESTING = 64;
export const TOO_MANY_VALUES = `has more than the limit of ${MOST_VALUES} values`;
export const TOO_DEEP = `is nested deeper than the limit of ${DEEPEST_NESTING} levels`;

export function isData(value: unknown): value is Data {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `high` wins. Blocks merge key by key, and lists are replaced. */
export function mergeData(low: Data, high: Data): Data {
  const merged = Object.assign({}, low);
  for (const key of Object.keys(high)) {
    const [under, over] = [low[key], high[key]];
    merged[key] = isData(under) && isData(over) ? mergeData(under, over) : over;
  }
  return merged;
}

export function valueAt(data: unknown, path: KeyPath): unknown {
  return path.reduce(
    (value, key) =>
      typeof value === "object" && value && Object.hasOwn(value, key) ? (value as Data)[key] : undefined,
    data,
  );
}
