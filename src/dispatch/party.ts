/** A project's role and its handlers are one party. */
export function partyOf(computerId: string, project?: string): string {
  return `dispatch:${computerId}${project ? `:${project}` : ""}`;
}
