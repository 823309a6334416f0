/** The same for every agent, however its config spells the repository. */
export function issueId(repo: string, number: number): string {
  return `github:${repo.toLowerCase()}#${number}`;
}

/** Nothing for the id of anything else. */
export function issueNumber(repo: string, itemId: string): number | undefined {
  const number = Number(/#(\d+)$/.exec(itemId)?.[1]);
  return itemId === issueId(repo, number) ? number : undefined;
}
