import * as z from "zod/mini";
import type { GitHubSource } from "../../config/work-source.js";
import type { IssueAction, IssueHistory, Writing } from "./approval.js";
import { has } from "./names.js";

/** The most that GitHub gives in one page, and also the most edits that it keeps. */
const PAGE = 100;

/** The text and its history come in one answer, so that no edit can fall between them. REST does not say who edited a body. */
export const ISSUE_QUERY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $number) {
      title body state createdAt lastEditedAt
      author { __typename login }
      editor { __typename login }
      labels(first: ${PAGE}) { nodes { name } }
      userContentEdits(first: ${PAGE}) { nodes { editedAt editor { __typename login } } }
      timelineItems(last: ${PAGE}, itemTypes: [LABELED_EVENT, UNLABELED_EVENT, RENAMED_TITLE_EVENT]) {
        pageInfo { hasPreviousPage }
        nodes {
          __typename
          ... on LabeledEvent { createdAt actor { __typename login } label { name } }
          ... on UnlabeledEvent { createdAt actor { __typename login } label { name } }
          ... on RenamedTitleEvent { createdAt actor { __typename login } }
        }
      }
    }
  }
}`;

const time = z.pipe(z.pipe(z.string(), z.transform(Date.parse)), z.number());
const account = z.nullable(z.object({ __typename: z.string(), login: z.string() }));
const label = z.object({ name: z.string() });
const event = z.object({
  __typename: z.enum(["LabeledEvent", "UnlabeledEvent", "RenamedTitleEvent"]),
  createdAt: time,
  actor: account,
  label: z.optional(label),
});

/** Strict, since a part that is missing could be the edit that matters. */
export const issueAnswer = z.object({
  title: z.string(),
  body: z.string(),
  state: z.string(),
  createdAt: time,
  lastEditedAt: z.nullable(time),
  author: account,
  editor: account,
  labels: z.object({ nodes: z.array(label) }),
  userContentEdits: z.nullable(z.object({ nodes: z.array(z.object({ editedAt: time, editor: account })) })),
  timelineItems: z.object({ pageInfo: z.object({ hasPreviousPage: z.boolean() }), nodes: z.array(event) }),
});

type IssueAnswer = z.output<typeof issueAnswer>;

export function historyOf(issue: IssueAnswer, labels: GitHubSource["labels"]): IssueHistory {
  const { nodes: events, pageInfo } = issue.timelineItems;
  const edits = issue.userContentEdits?.nodes ?? [];
  const writings: Writing[] = [
    { verb: "opened", by: loginOf(issue.author), at: issue.createdAt },
    ...edits.map(({ editor, editedAt }) => ({ verb: "edited" as const, by: loginOf(editor), at: editedAt })),
    ...events
      .filter(({ __typename }) => __typename === "RenamedTitleEvent")
      .map(({ actor, createdAt }) => ({ verb: "renamed" as const, by: loginOf(actor), at: createdAt })),
  ];
  if (issue.lastEditedAt !== null) {
    writings.push({ verb: "edited", by: loginOf(issue.editor), at: issue.lastEditedAt });
    // Where a history is cut short, anyone may have written in the part that is missing.
    if (edits.length === 0 || edits.length >= PAGE) writings.push({ verb: "edited", at: issue.lastEditedAt });
  }
  if (pageInfo.hasPreviousPage)
    writings.push({ verb: "renamed", at: Math.min(...events.map((each) => each.createdAt)) });
  return { writings, labelling: lastLabelling(issue, labels) };
}

/**
 * herdbook puts the ready label back with a token that has write access, although nobody has read the issue again.
 * It does so only while the in-progress label is on, which is how those times are told from a person's.
 */
function lastLabelling(issue: IssueAnswer, { ready, in_progress }: GitHubSource["labels"]): IssueAction | undefined {
  const eventsOf = (name: string) => issue.timelineItems.nodes.filter(({ label }) => label && has([label.name], name));
  const progress = eventsOf(in_progress);
  const isInProgress = issue.labels.nodes.some(({ name }) => has([name], in_progress));
  // Worked out from what came later, since the start of the timeline may be missing.
  const wasInProgress = (at: number) => {
    const next = progress.find(({ createdAt }) => createdAt >= at);
    return next ? next.createdAt === at || next.__typename === "UnlabeledEvent" : isInProgress;
  };
  const last = eventsOf(ready).findLast((each) => each.__typename === "LabeledEvent" && !wasInProgress(each.createdAt));
  return last && { by: loginOf(last.actor), at: last.createdAt };
}

/** GraphQL leaves `[bot]` off an app's name, which a user can have too. An imported placeholder's name proves nothing. */
function loginOf(actor: z.output<typeof account>): string | undefined {
  if (actor?.__typename === "Bot") return `${actor.login.replace(/\[bot\]$/, "")}[bot]`;
  return actor?.__typename === "User" ? actor.login : undefined;
}
