const dollars = (digits: number) =>
  new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: digits });
const [cents, fractionsOfCents] = [dollars(2), dollars(4)];

export const money = (usd: number) => (usd < 0.01 ? fractionsOfCents : cents).format(usd);
export const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 }).format;
export const spaced = (name: string) => name.replaceAll("_", " ");

/** As a CSS or SVG length. */
export const share = (fraction: number) => `${(fraction * 100).toFixed(3)}%`;
