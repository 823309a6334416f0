const MOST_NAMES_SHOWN = 12;

/** Lists names for a message, and shortens the list so that a large fleet does not flood it. */
export function listSome(names: string[] = []): string {
  const shown = names.slice(0, MOST_NAMES_SHOWN).join(", ") || "none";
  return names.length > MOST_NAMES_SHOWN ? `${shown} and ${names.length - MOST_NAMES_SHOWN} more` : shown;
}
