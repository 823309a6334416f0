/** Something that was done to an issue. `by` is a login, and absent if GitHub does not say whose. */
export interface IssueAction {
  by?: string;
  /** In milliseconds, although GitHub's times are whole seconds. */
  at: number;
}

export interface Writing extends IssueAction {
  verb: "opened" | "edited" | "renamed";
}

export interface IssueHistory {
  /** Everything that has put text into its title or body. */
  writings: Writing[];
  /** When the ready label was last set, leaving out the times that herdbook put it back. */
  labelling?: IssueAction;
}

/**
 * Why an agent may not have the issue's text, or nothing if it may: each part of the text must have been written by
 * someone trusted, or have been there before someone trusted set the ready label.
 */
export async function whyNotApproved(
  { writings, labelling }: IssueHistory,
  isTrusted: (login: string) => Promise<boolean>,
): Promise<string | undefined> {
  const trusts = async ({ by }: IssueAction) => by !== undefined && (await isTrusted(by));
  const approval = labelling && (await trusts(labelling)) ? labelling : undefined;
  // Within one second the order is unknown, so the label does not count.
  const unapproved = writings.filter(({ at }) => !(approval && at < approval.at));
  for (const writing of unapproved.toSorted((a, b) => b.at - a.at)) {
    if (await trusts(writing)) continue;
    const deed = `${nameOf(writing)} ${writing.verb} it`;
    if (approval) return `${deed} after ${nameOf(approval)} labelled it`;
    if (!labelling) return `${deed}, and nobody with write access has labelled it`;
    if (labelling.by === writing.by)
      return `${nameOf(writing)} ${writing.verb} and labelled it, and lacks write access`;
    return `${deed} and ${nameOf(labelling)} labelled it, and both lack write access`;
  }
  return undefined;
}

function nameOf({ by }: IssueAction): string {
  return by ?? "an unknown account";
}
