import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import { systemClock } from "../../common/clock.js";
import type { GitHubSource } from "../../config/work-source.js";
import { ServiceError } from "../../errors/work.js";
import { entryIn } from "../../projections/entry.js";
import { fetchWith, retryAfterMs, unreachable } from "../http.js";
import { asObject, asObjects, asText, type Json } from "../json-lines.js";
import { whyNotApproved } from "./approval.js";
import { historyOf, ISSUE_QUERY, issueAnswer } from "./history.js";
import { issueId } from "./issue-id.js";
import { has, type Labelled, labelsOf } from "./names.js";

/** The state that an issue's labels should show. */
export type LabelState = "working" | "done" | "failed" | "lost" | "freed";

/** The text that was checked, or why an agent may not have it. */
type Verdict = { text?: { title: string; description: string }; objection?: string };

/** GitHub asks for at least this after a secondary limit that names no time. */
const SECONDARY_LIMIT_MS = 60_000;
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** One repository's issues, as a queue whose state is in their labels. Every failure is a `ServiceError`. */
export class Issues {
  readonly #octokit;
  readonly #repository: { owner: string; repo: string };
  readonly #writeAccess = new Map<string, Promise<boolean>>();

  constructor(
    private readonly source: GitHubSource,
    token: string,
    signal: AbortSignal,
    env: NodeJS.ProcessEnv = process.env,
  ) {
    const [owner = "", repo = ""] = source.repo.split("/");
    this.#repository = { owner, repo };
    const Client = Octokit.plugin(paginateRest);
    this.#octokit = new Client({
      auth: token,
      baseUrl: source.apiUrl,
      userAgent: "herdbook",
      log: SILENT,
      request: { signal, log: SILENT, fetch: fetchWith(env) },
    });
  }

  /** Oldest first. A page is asked for only when the one before it has been gone through. */
  async *ready() {
    const query = {
      ...this.#repository,
      labels: this.source.labels.ready,
      state: "open",
      sort: "created",
      direction: "asc",
      per_page: 100,
    } as const;
    const pages = this.#octokit.paginate.iterator("GET /repos/{owner}/{repo}/issues", query)[Symbol.asyncIterator]();
    for (;;) {
      const { done, value } = await this.#ask(() => pages.next());
      if (done) return;
      if (!Array.isArray(value.data)) throw new ServiceError("GitHub's answer is not a list of issues. Check api_url");
      for (const issue of value.data) {
        // GitHub lists pull requests as issues.
        if (issue.pull_request || !this.#isWanted(issue)) continue;
        yield {
          id: issueId(this.source.repo, issue.number),
          source: "github",
          externalId: String(issue.number),
          title: issue.title,
          description: issue.body ?? "",
          labels: labelsOf(issue),
          url: issue.html_url,
          createdAt: issue.created_at,
          updatedAt: issue.updated_at,
        };
      }
    }
  }

  /** Reads the issue itself, since a list can lag behind a change of labels. */
  async isReady(issue_number: number): Promise<boolean> {
    const { data } = await this.#ask(() =>
      this.#octokit.request("GET /repos/{owner}/{repo}/issues/{issue_number}", { ...this.#repository, issue_number }),
    );
    return data.state === "open" && this.#isWanted(data);
  }

  /** Reads the issue afresh, with its history. Nothing if it is no longer ready. */
  async vet(number: number, trustedLogins: string[]): Promise<Verdict | undefined> {
    const data = await this.#ask(() =>
      this.#octokit.graphql(ISSUE_QUERY, { ...this.#repository, number }).catch(partialAnswer),
    );
    const answer = asObject(asObject(data)?.repository)?.issue;
    if (answer === null) return undefined;
    if (!answer) throw new ServiceError("GitHub's answer is not an issue's history. Check api_url");
    const { data: issue } = issueAnswer.safeParse(answer);
    if (!issue) return { objection: "GitHub did not give the whole of its history" };
    const labelled = { labels: issue.labels.nodes };
    if (issue.state !== "OPEN" || !this.#isWanted(labelled)) return undefined;

    const { labels } = this.source;
    const isTrusted = async (login: string) =>
      has(trustedLogins, login) ||
      entryIn(this.#writeAccess, login, () => this.#hasWriteAccess(login, trustedLogins.length > 0));
    const objection = await whyNotApproved(historyOf(issue, labels), isTrusted);
    if (!objection) return { text: { title: issue.title, description: issue.body } };
    const isInProgress = has(labelsOf(labelled), labels.in_progress);
    return { objection: isInProgress ? `${objection}; remove ${labels.in_progress} before approving it` : objection };
  }

  /** `author_association` would not do: a member or a collaborator may have read access only. */
  async #hasWriteAccess(username: string, hasOtherTrust: boolean): Promise<boolean> {
    // An app is not trusted, since a stranger's issue can trigger it.
    if (username.endsWith("[bot]")) return false;
    try {
      const { data } = await this.#octokit.request("GET /repos/{owner}/{repo}/collaborators/{username}/permission", {
        ...this.#repository,
        username,
      });
      // Here the maintain role is given as write, the triage role as read, and a custom role as the one it is based on.
      return data.permission === "admin" || data.permission === "write";
    } catch (error) {
      const [status, failure] = [asObject(error)?.status, this.#explain(error)];
      if (status === 404) return false;
      if (status !== 403 || failure.waitMs !== undefined) throw failure;
      if (hasOtherTrust) return false;
      throw new ServiceError(
        `the token in ${this.source.tokenVariable} may not ask who has write access. Give its account write access, or list logins under work_source.trust`,
      );
    }
  }

  /** Safe to repeat. Labels are added and removed singly, so that those which people set meanwhile stay. */
  async mark(issue_number: number, labelState: LabelState): Promise<void> {
    const { labels, restoresReady, removesInProgress } = this.source;
    const { ready, in_progress: working, done, failed } = labels;
    const [added, ...removed] = {
      working: [working, ready, done, failed],
      done: [done, ready, failed, ...(removesInProgress ? [working] : [])],
      failed: [failed, ready, done, working],
      lost: [working, ready],
      freed: restoresReady ? [ready, working] : [failed, ready, working],
    }[labelState] as [string, ...string[]];
    const issue = { ...this.#repository, issue_number };
    const add = (label: string) =>
      this.#ask(() =>
        this.#octokit.request("POST /repos/{owner}/{repo}/issues/{issue_number}/labels", { ...issue, labels: [label] }),
      );
    // A ready label that is set while this one is on does not count as an approval of the issue's text.
    if (added === ready) await add(working);
    const { data } = await add(added);
    for (const name of labelsOf({ labels: data }).filter((label) => has(removed, label))) {
      await this.#ask(() =>
        this.#octokit
          .request("DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}", { ...issue, name })
          // Somebody else has removed it since.
          .catch((error) => (error.status === 404 ? undefined : Promise.reject(error))),
      );
    }
  }

  #isWanted(issue: Labelled): boolean {
    const [own, { labels, excluded }] = [labelsOf(issue), this.source];
    return has(own, labels.ready) && !excluded.some((label) => has(own, label));
  }

  async #ask<Answer>(request: () => Promise<Answer>): Promise<Answer> {
    try {
      return await request();
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #explain(error: unknown): ServiceError {
    if (asObject(error)?.name === "GraphqlResponseError") return this.#explainGraphql(error);
    const { status, headers, data } = asObject(asObject(error)?.response) ?? {};
    if (typeof status !== "number") return unreachable("GitHub", error, true);
    const waitMs = status === 403 || status === 429 ? rateLimitWaitMs(status, headers, data) : undefined;
    if (waitMs !== undefined) return new ServiceError("GitHub's rate limit was reached", waitMs);
    const { repo, tokenVariable } = this.source;
    const meaning = {
      401: `the token in ${tokenVariable} is not accepted`,
      403: `the token in ${tokenVariable} may not do that`,
      404: `${repo} or its issue does not exist, or the token cannot see it`,
      410: "issues are turned off, or that one was deleted",
    }[status];
    return new ServiceError(`GitHub answered ${status}${meaning ? `: ${meaning}` : ""}`, status >= 500 ? 0 : undefined);
  }

  /** GraphQL gives its errors, a rate limit included, with the status 200. */
  #explainGraphql(error: unknown): ServiceError {
    const { headers, errors } = asObject(error) ?? {};
    const [first] = asObjects(errors);
    const waitMs = rateLimitWaitMs(first?.type === "RATE_LIMITED" ? 429 : 200, headers, first);
    if (waitMs !== undefined) return new ServiceError("GitHub's rate limit was reached", waitMs);
    const kind = /^[A-Z_]{1,40}$/.exec(asText(first?.type) ?? "")?.[0] ?? "an error";
    return new ServiceError(
      `GitHub answered ${kind} when the token in ${this.source.tokenVariable} asked for an issue's history`,
    );
  }
}

/** A response with errors is still usable if the issue has gone since it was listed, or the token may not see an account in it. */
function partialAnswer(error: unknown): unknown {
  const { errors, data } = asObject(error) ?? {};
  const isHarmless = ({ type, path }: Json) =>
    (type === "NOT_FOUND" && String(path) === "repository,issue") || /,(?:author|editor|actor)$/.test(String(path));
  if (Array.isArray(errors) && data && asObjects(errors).every(isHarmless)) return data;
  throw error;
}

/** Nothing if the refusal is not that of a rate limit. */
function rateLimitWaitMs(status: number, headers: unknown, body: unknown): number | undefined {
  const header = (name: string) => asText(asObject(headers)?.[name]);
  const askedMs = retryAfterMs(header("retry-after"));
  if (askedMs !== undefined) return askedMs;
  if (header("x-ratelimit-remaining") === "0")
    return Math.max(1000, Number(header("x-ratelimit-reset")) * 1000 - systemClock.now() || 0);
  const isSecondary = status === 429 || /secondary rate limit/i.test(asText(asObject(body)?.message) ?? "");
  return isSecondary ? SECONDARY_LIMIT_MS : undefined;
}
