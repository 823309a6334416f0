const MOST_NAMES_SHOWN = 12;

/** Names for a message, which a fleet of thousands must not flood. */
export function listSome(names: string[] = []): string {
  const shown = names.slice(0, MOST_NAMES_SHOWN).join(", ") || "none";
  return names.length > MOST_NAMES_SHOWN ? `${shown} and ${names.length - MOST_NAMES_SHOWN} more` : shown;
}
