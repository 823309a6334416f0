import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Issues } from "../../src/adapters/github/issues.js";
import { workSourceOf } from "../../src/config/work-source.js";
import { mockGitHub } from "../support/github.js";
import { sandbox } from "../support/sandbox.js";
import { GITHUB_TOKEN } from "../support/services.js";

const clientOf = (github) => new Issues(workSourceOf(github.source), GITHUB_TOKEN, new AbortController().signal);
const fleetOf = (github, source = {}, settings = {}) =>
  sandbox(
    {
      agents: [
        {
          name: "a",
          command: ["sh", "-c", "cat >> prompts"],
          work_source: { ...github.source, ...source },
          ...settings,
        },
      ],
    },
    { env: { GITHUB_TOKEN } },
  );
const approve = (github, issue, by = "will") => {
  github.unlabel(issue, by);
  github.label(issue, by);
};

/** Steps such as "mallory open, will label". `form` opens an issue with the ready label on it. */
function play(github, steps) {
  for (const step of steps.split(", ")) {
    const [login, verb, times = 1] = step.split(" ");
    const by = login === "ghost" ? null : login;
    for (let count = 0; count < Number(times); count++) {
      const issue = github.issues.at(-1);
      if (verb === "open" || verb === "form") github.open({ author: by, labels: verb === "form" ? ["ready"] : [] });
      else if (verb === "approve") approve(github, issue, by);
      else github[verb](issue, by);
    }
  }
  return github.issues.at(-1);
}

describe("who must have written or labelled an issue", () => {
  test.each([
    ["will form"],
    ["mia open, tina label, mia edit, owner rename"],
    ["mallory open, mallory edit, mallory rename, mia label"],
    ["mallory open, will label, owner edit"],
    ["mallory form, mallory edit, will approve"],
    ["ghost open, will label"],
    ["mallory open, mallory rename 120, mallory edit 120, will label"],
    ["mallory form", "mallory opened and labelled it, and lacks write access"],
    ["rita form", "rita opened and labelled it"],
    ["mallory open, tina label", "mallory opened it and tina labelled it, and both lack write access"],
    ["mallory open, ghost label", "an unknown account labelled it"],
    ["mallory open, will label, mallory edit", "mallory edited it after will labelled it"],
    ["mallory open, will label, mallory rename", "mallory renamed it after will labelled it"],
    ["mallory open, will label, mallory edit, will edit", "mallory edited it after will labelled it"],
    ["mallory open, will label, mallory edit, will edit 110", "an unknown account edited it"],
    ["mallory open, will label, mallory rename, will rename 110", "an unknown account renamed it"],
    ["mallory form, will edit", "mallory opened and labelled it"],
    ["mallory open, will label, will unlabel, tina label", "tina labelled it"],
    ["mallory open, github-actions[bot] label", "github-actions[bot] labelled it"],
    ["mallory open, will[bot] label", "will[bot] labelled it"],
    ["will form, summary[bot] edit", "summary[bot] edited it after will labelled it"],
  ])("%s", async (steps, objection) => {
    const github = await mockGitHub(0);
    const { title, body } = play(github, steps);
    expect(await clientOf(github).vet(1, [])).toEqual(
      objection ? { objection: expect.stringContaining(objection) } : { text: { title, description: body ?? "" } },
    );
  });

  test("an edit in the label's second, an imported name and an account that has gone count for nothing", async () => {
    const github = await mockGitHub(0);
    const issue = play(github, "mallory open, mallory edit");
    github.clock.stepMs = 0;
    github.label(issue, "will");
    github.open({ author: { __typename: "Mannequin", login: "will" } });
    github.open({ author: "left" });
    github.roles.left = null;
    for (const number of [1, 2, 3]) expect(await clientOf(github).vet(number, [])).toHaveProperty("objection");
  });

  test("a listed app is trusted, and a user of the same name is not", async () => {
    const github = await mockGitHub(2, (number) => ({ author: number === 1 ? "renovate[bot]" : "renovate" }));
    expect(await clientOf(github).vet(1, ["Renovate[bot]"])).toHaveProperty("text");
    expect(await clientOf(github).vet(2, ["Renovate[bot]"])).toHaveProperty("objection");
  });

  test("whatever is done in whatever order, a stranger's text passes only if a writer then set the label", async () => {
    const github = await mockGitHub(0);
    const client = clientOf(github);
    const step = fc.constantFrom("mallory edit", "mallory rename", "will edit", "will approve", "tina approve", "free");
    await fc.assert(
      fc.property(fc.constantFrom("mallory", "will"), fc.array(step, { maxLength: 6 }), async (author, steps) => {
        const issue = github.open({ author });
        let [hasStrangersText, isApproved] = [author === "mallory", false];
        for (const [by, verb] of steps.map((each) => each.split(" "))) {
          if (by === "free") for (const standing of ["working", "freed"]) await client.mark(issue.number, standing);
          else if (verb === "approve") approve(github, issue, by);
          else github[verb](issue, by);
          if (verb === "approve") isApproved = by === "will";
          if (by === "mallory") [hasStrangersText, isApproved] = [true, false];
        }
        expect("text" in (await client.vet(issue.number, []))).toBe(!hasStrangersText || isApproved);
      }),
      { numRuns: 60 },
    );
  });
});

describe("when GitHub does not say", () => {
  const failing = (error, data = null, headers = {}) => [200, { data, errors: [error] }, headers];

  test.each([
    [failing({ type: "RATE_LIMITED" }, null, { "retry-after": "7" }), { waitMs: 7000 }],
    [failing({ message: "You have exceeded a secondary rate limit" }), { waitMs: 60_000 }],
    [failing({ type: "FORBIDDEN", path: ["repository"] }), { message: expect.stringContaining("answered FORBIDDEN") }],
    [[200, {}], { message: expect.stringContaining("Check api_url") }],
    [[502], { message: "GitHub answered 502" }],
  ])("%j fails the source", async (answer, error) => {
    const github = await mockGitHub(1);
    github.next.push(answer);
    await expect(clientOf(github).vet(1, [])).rejects.toMatchObject(error);
  });

  test("one issue that is gone, or partly hidden, is not taken and fails nothing", async () => {
    const github = await mockGitHub(1);
    const path = ["repository", "issue"];
    const changed = (fields) => ({ repository: { issue: { ...github.history(1).data.repository.issue, ...fields } } });
    github.next.push(failing({ type: "NOT_FOUND", path }, { repository: { issue: null } }));
    expect(await clientOf(github).vet(1, [])).toBeUndefined();
    github.next.push([200, { data: changed({ timelineItems: null }) }]);
    expect(await clientOf(github).vet(1, [])).toEqual({ objection: "GitHub did not give the whole of its history" });
    github.next.push(failing({ type: "FORBIDDEN", path: [...path, "author"] }, changed({ author: null })));
    expect(await clientOf(github).vet(1, [])).toHaveProperty("objection");
  });

  test("a token that may not ask who has write access takes only what listed logins wrote", async () => {
    const github = await mockGitHub(2, (number) => ({ author: number === 1 ? "will" : "mia" }));
    github.roles.owner = "triage";
    await expect(clientOf(github).vet(1, [])).rejects.toThrow("may not ask who has write access");
    expect(await clientOf(github).vet(1, ["mia"])).toHaveProperty("objection");
    expect(await clientOf(github).vet(2, ["mia"])).toHaveProperty("text");
  });
});

describe("a fleet", () => {
  test("passes a stranger's issue over, says why, and takes it once it is approved, on Enterprise Server too", async () => {
    const github = await mockGitHub(2, (number) => (number === 1 ? { author: "mallory" } : {}), { prefix: "/api/v3" });
    const box = fleetOf(github);
    await box.cli("trigger a");
    expect(box.events("item.claimed")).toMatchObject([{ itemId: "github:acme/shop#2" }]);
    const reason = "mallory opened and labelled it, and lacks write access";
    expect((await box.cli("items")).stdout).toMatch(new RegExp(`acme/shop#1 +a .*${reason} +Issue 1\nTo approve`));
    expect((await box.json("trigger a")).error).toMatchObject({
      code: "WORK_SOURCE_EMPTY",
      message: expect.stringContaining(`it passed over #1 (${reason}). To approve`),
    });
    expect((await box.cli("why a")).stdout).toContain(reason);

    approve(github, github.issues[0]);
    await box.cli("trigger a");
    expect([github.issues[0].labels, (await box.json("items")).passedOver]).toEqual([["agent-done"], []]);
  });

  test("gives the agent the text that was checked, and not the list's", async () => {
    const github = await mockGitHub(1, () => ({ body: "Checked" }));
    github.next.push([200, [{ number: 1, title: "Unchecked", body: "Unchecked", labels: [{ name: "ready" }] }]]);
    const box = fleetOf(github);
    await box.cli("trigger a");
    expect(box.read("prompts")).toContain('"description": "Checked"');
    expect(box.read("prompts")).not.toContain("Unchecked");
  });

  test("does not approve an edit by putting the ready label back itself", async () => {
    const github = await mockGitHub(0);
    const issue = play(github, "mallory open, will label");
    const box = fleetOf(github);
    const again = async () => {
      await box.cli("items release github:acme/shop#1");
      return (await box.cli("trigger a")).stderr;
    };
    await box.cli("trigger a");
    await again();
    github.edit(issue, "mallory");
    expect(await again()).toContain("mallory edited it after will labelled it");
    expect(box.events("job.started")).toHaveLength(2);
  });

  test("asks about a refused issue again only when it changes, and forgets one that is closed", async () => {
    const github = await mockGitHub(5, () => ({ author: "mallory" }));
    const box = fleetOf(github, {}, { schedules: { s: { interval: "1s" } } });
    await (await box.manager()).start();
    await box.event("schedule.skipped", 1);
    const asked = (end) => github.requests.filter(({ url }) => url.pathname.endsWith(end)).length;
    expect([asked("/graphql"), asked("/permission")]).toEqual([5, 1]);
    expect((await box.cli("why a/s")).stdout).toMatch(/passed over #1 \(mallory .* and 2 more/);

    github.issues[0].state = "closed";
    approve(github, github.issues[4]);
    await box.event("job.started");
    await expect
      .poll(async () => (await box.json("items")).passedOver.map(({ title }) => title))
      .toEqual(["Issue 2", "Issue 3", "Issue 4"]);
    // Its last hook would go on trying for an hour after the mock has closed.
    await expect.poll(() => github.issues[4].labels).toEqual(["agent-done"]);
  });

  test.each([["anyone"], [["Mallory"]]])("with trust: %j takes a stranger's issue", async (trust) => {
    const github = await mockGitHub(1, () => ({ author: "mallory" }));
    await fleetOf(github, { trust }).cli("trigger a");
    expect(github.issues[0].labels).toEqual(["agent-done"]);
  });
});
