/** The variables that these config texts may use. */
export function variableNames(texts: Iterable<string>): string[] {
  return [...new Set([...texts].flatMap((text) => text.match(/(?<=\$\{)\w+/g) ?? []))];
}
