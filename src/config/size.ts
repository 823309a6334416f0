export const SIZE_EXPECTED = "expected a size, such as 500MB or 2GB";

const UNITS = ["", "k", "m", "g", "t"];

/** In bytes, or nothing if the text is no size above zero. `MB` is a million bytes, and `MiB` 1024 × 1024. */
export function parseSize(text: string): number | undefined {
  const [, number, unit = "", binary] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?b?|b)$/i.exec(text.trim()) ?? [];
  return Math.round(Number(number) * (binary ? 1024 : 1000) ** UNITS.indexOf(unit.toLowerCase())) || undefined;
}
