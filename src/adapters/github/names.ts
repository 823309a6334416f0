export type Labelled = { labels: (string | { name?: string })[] };

export function labelsOf({ labels }: Labelled): string[] {
  return labels.flatMap((label) => (typeof label === "string" ? label : (label.name ?? [])));
}

/** GitHub ignores letter case in labels and logins. */
export function has(names: string[], wanted: string): boolean {
  return names.some((name) => name.toLowerCase() === wanted.toLowerCase());
}
