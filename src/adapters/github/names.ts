export type Labelled = { labels: (string | { name?: string })[] };

export function labelsOf({ labels }: Labelled): string[] {
  return labels.flatMap((label) => (typeof label === "string" ? label : (label.name ?? [])));
}

/** GitHub takes no account of letter case, in a label or in a login. */
export function has(names: string[], wanted: string): boolean {
  return names.some((name) => name.toLowerCase() === wanted.toLowerCase());
}
