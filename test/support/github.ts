import { GITHUB_TOKEN, mockService } from "./services.js";

/** REST's `permission` has only the older roles. */
const PERMISSION_OF_ROLE = { admin: "admin", maintain: "write", write: "write", triage: "read", read: "read" };
const NOT_FOUND = [404, { message: "Not Found" }];

/** As GraphQL gives an account: an app's name has no `[bot]`, and a deleted account is null. */
const accountOf = (login) =>
  typeof login === "string"
    ? { __typename: login.endsWith("[bot]") ? "Bot" : "User", login: login.replace("[bot]", "") }
    : login;
const named = (labels) => labels.map((name) => ({ name }));

/**
 * The issues of acme/shop, as GitHub's REST documentation and GraphQL schema describe them: oldest first on request, 30 or
 * up to 100 a page. The token is the owner's. Each change comes a second after the one before, unless `stepMs` is set to 0.
 */
export async function mockGitHub(count, more = (_number) => ({}), { prefix = "" } = {}) {
  const roles = { owner: "admin", mia: "maintain", will: "write", tina: "triage", rita: "read" };
  const issues = [];
  const clock = { now: Date.parse("2026-01-01T00:00:00Z"), stepMs: 1000 };
  const touch = (issue) => {
    clock.now += clock.stepMs;
    issue.updated_at = new Date(clock.now).toISOString().replace(".000", "");
    return issue.updated_at;
  };
  const note = (issue, __typename, by, more = {}, createdAt = touch(issue)) =>
    issue.events.push({ __typename, createdAt, actor: accountOf(by), ...more });

  /** An issue form's labels are recorded as the author's. */
  function open({ author = "owner", labels = ["ready"], ...rest } = {}) {
    const number = issues.length + 1;
    const issue = {
      number,
      title: `Issue ${number}`,
      body: null,
      state: "open",
      author,
      labels,
      events: [],
      edits: [],
      ...rest,
    };
    issue.created_at = touch(issue);
    for (const label of named(labels)) note(issue, "LabeledEvent", author, { label }, issue.created_at);
    issues.push(issue);
    return issue;
  }
  function label(issue, by, name = "ready") {
    if (issue.labels.includes(name)) return;
    issue.labels = [...issue.labels, name];
    note(issue, "LabeledEvent", by, { label: { name } });
  }
  function unlabel(issue, by, name = "ready") {
    issue.labels = issue.labels.filter((each) => each !== name);
    note(issue, "UnlabeledEvent", by, { label: { name } });
  }
  /** The history is newest first, starts with the first text, and keeps that and the last 99 edits. */
  function edit(issue, by, body = `Edited by ${by}`) {
    const first = issue.edits.pop() ?? { editedAt: issue.created_at, editor: accountOf(issue.author) };
    issue.edits = [{ editedAt: touch(issue), editor: accountOf(by) }, ...issue.edits.slice(0, 98), first];
    issue.body = body;
  }
  function rename(issue, by, title = `Renamed by ${by}`) {
    issue.title = title;
    note(issue, "RenamedTitleEvent", by);
  }
  for (let number = 1; number <= count; number++) open(more(number));

  const view = ({ events: _, edits: __, author: ___, ...issue }) => ({ ...issue, labels: named(issue.labels) });
  const service = await mockService(({ method, url, headers, body }) => {
    if (headers.authorization !== `token ${GITHUB_TOKEN}`) return [401, { message: "Bad credentials" }];
    if (url.pathname === (prefix ? "/api/graphql" : "/graphql")) return [200, history(body.variables.number)];
    const [, path = ""] = url.pathname.split(`${prefix}/repos/acme/shop/`);
    const [kind, key, part, name] = path.split("/").map(decodeURIComponent);
    if (kind === "collaborators" && part === "permission") return permission(key);
    const issue = issues[key - 1];
    if (kind !== "issues" || (key && !issue)) return NOT_FOUND;
    if (!key) return page(url);
    if (!part) return [200, view(issue)];
    if (method === "POST") for (const each of body.labels) label(issue, "owner", each);
    else if (issue.labels.includes(name)) unlabel(issue, "owner", name);
    else return [404, { message: "Label does not exist" }];
    return [200, named(issue.labels)];
  });

  /** In a public repository, everyone may read. */
  function permission(login) {
    if (PERMISSION_OF_ROLE[roles.owner] === "read")
      return [403, { message: "Must have push access to view collaborator permission." }];
    if (roles[login] === null) return NOT_FOUND;
    const role = roles[login] ?? "read";
    return [200, { permission: PERMISSION_OF_ROLE[role], role_name: role }];
  }
  function history(number) {
    const { title, body, state, created_at, author, labels, edits, events } = issues[number - 1];
    const issue = {
      title,
      body: body ?? "",
      state: state.toUpperCase(),
      createdAt: created_at,
      lastEditedAt: edits[0]?.editedAt ?? null,
      author: accountOf(author),
      editor: edits[0]?.editor ?? null,
      labels: { nodes: named(labels) },
      userContentEdits: { nodes: edits },
      timelineItems: { pageInfo: { hasPreviousPage: events.length > 100 }, nodes: events.slice(-100) },
    };
    return { data: { repository: { issue } } };
  }
  function page(url) {
    const query = Object.fromEntries(url.searchParams);
    const found = issues.filter(
      ({ state, labels }) => state === (query.state ?? "open") && labels.includes(query.labels),
    );
    if (query.direction !== "asc") found.reverse();
    const [size, number] = [Math.min(100, Number(query.per_page ?? 30)), Number(query.page ?? 1)];
    const next = new URL(url);
    next.searchParams.set("page", number + 1);
    return [
      200,
      found.slice((number - 1) * size, number * size).map(view),
      found.length > number * size ? { link: `<${next}>; rel="next"` } : {},
    ];
  }
  const source = { type: "github", repo: "acme/shop", api_url: service.url + prefix };
  return Object.assign(service, { issues, source, roles, clock, open, label, unlabel, edit, rename, history });
}
