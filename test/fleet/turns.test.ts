import { expect, test } from "vitest";
import { project } from "../support/repositories.js";
import { HERDBOOK } from "../support/sandbox.js";

const work_source = { command: ["printf", '{"id":"%s"}\\n', "1", "2", "3"] };
const log = (word) => `echo ${word} >> "$HOME/log"`;
const until = (name) => `until [ -e "$HOME/${name}" ]; do sleep 0.02; done`;
const held = (name, more = {}) => ({
  name,
  command: ["sh", "-c", `${log(name)}; ${until("go")}`],
  work_source,
  ...more,
});

test("jobs on work items take turns in a checkout, each with its shell hooks", async () => {
  const agent = (name) => ({
    name,
    command: ["sh", "-c", log("job")],
    work_source,
    hooks: { after_run: [1, 2].map((nth) => ({ type: "shell", command: log(`hook${nth}`) })) },
    schedules: { s: { interval: "1ms" } },
  });
  const box = project({ agents: ["a", "b", "c"].map(agent) });
  const manager = await box.manager({ configPath: box.path("project"), checkInterval: 1 });
  await manager.start();
  await expect.poll(() => box.lines("home/log")).toHaveLength(9);
  expect(box.lines("home/log").join(" ")).toBe("job hook1 hook2 job hook1 hook2 job hook1 hook2");
});

test.each([
  ["by default", {}, true, 3],
  ["with workspace_claim: shared", { workspace_claim: "shared" }, true, 0],
  ["outside git", {}, false, 0],
])("a second item's job %s", async (_, more, isRepository, exitCode) => {
  const box = project({ agents: [held("a", more), held("b", more)] }, { isRepository });
  await box.cli("trigger a --detach");
  expect(await box.cli("trigger b --detach")).toMatchObject({ exitCode });
});

test("a hook can trigger the next agent in its own job's turn, and so can that one's", async () => {
  const triggers = (next) => ({
    after_run: [{ type: "shell", command: `"${process.execPath}" "${HERDBOOK}" trigger ${next}` }],
  });
  const agent = (name, hooks?) => ({ name, command: ["sh", "-c", log(name)], work_source, hooks });
  const box = project({ agents: [agent("a", triggers("b")), agent("b", triggers("c")), agent("c")] });
  await box.cli("trigger a");
  expect(box.lines("home/log")).toEqual(["a", "b", "c"]);
});
