import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { modelSandbox } from "../support/model-server.js";
import { withFleet } from "../support/occupancy.js";

const ARGUMENTS = {
  claude: ["--print", "--permission-mode=acceptEdits", "--allowedTools=Bash"],
  codex: ["exec", "--skip-git-repo-check"],
};
const SHELL = {
  claude: (command) => ["Bash", { command }],
  codex: (cmd) => ["exec_command", { cmd, yield_time_ms: 30_000 }],
};

async function machine(config?) {
  const { box, model } = await modelSandbox(config);
  withFleet(box);
  const [mine, theirs] = [box.repository("mine"), box.repository("theirs")];
  const start = (program, prompt, more = [], cwd = mine) => {
    const child = execa(program, [...ARGUMENTS[program], ...more], {
      cwd,
      input: prompt,
      env: { ...box.env, TEST_BOX: box.dir },
      extendEnv: false,
      reject: false,
    });
    const { processes } = systemHost;
    const identity = processes.identify(child.pid);
    onTestFinished(async () => {
      for (const { pid } of processes.family(identity, `TEST_BOX=${box.dir}`)) processes.signal(pid, "SIGKILL");
      await child;
    });
    return child;
  };
  const toolResults = () =>
    model
      .requests()
      .at(-1)
      .messages.filter(({ role }) => role === "tool")
      .map(({ content }) => content)
      .join("\n");
  return { box, model, mine, theirs, start, toolResults };
}

test.each([
  ["claude", [], "mine"],
  ["codex", ["--sandbox=danger-full-access"], "mine"],
  ["codex", ["--sandbox=workspace-write", "--cd", "../theirs"], "theirs"],
])("%s %j, held in mid-turn, is exactly one actor in its workspace", async (program, more, workspace) => {
  const { box, model, start } = await machine();
  model.calls("hold", ...SHELL[program]("touch held; sleep 600"));
  const { pid } = start(program, "hold", more);
  await expect.poll(() => box.exists(`${workspace}/held`)).toBe(true);
  expect((await box.status()).actors).toMatchObject([
    { kind: program, pid, workspace: box.path(workspace), party: null },
  ]);
});

test("a Claude job is one actor, of its fleet's party", async () => {
  const { box, model } = await machine({ agents: [{ name: "a", working_directory: "mine", allowed_tools: ["Bash"] }] });
  model.calls("hold", ...SHELL.claude("touch held; sleep 600"));
  const { jobId } = await (await box.manager()).trigger("a", undefined, { prompt: "hold" });
  await expect.poll(() => box.exists("mine/held")).toBe(true);
  expect(await box.status()).toMatchObject({
    actors: [{ kind: "claude", lane_id: jobId }],
    collisions: [],
    unclaimed_writers: [],
  });
});

test("with the hook, claude cannot write into another owner's workspace, and can into the one it claimed", async () => {
  const { box, model, theirs, start, toolResults } = await machine();
  await box.ask("hook install claude");
  await box.claimAs("neighbour", "theirs");
  model.calls("trespass", "Write", { file_path: box.path("theirs/file"), content: "x" }, "done");
  await start("claude", "trespass", [`--add-dir=${theirs}`]);
  expect([box.exists("theirs/file"), toolResults()]).toEqual([
    false,
    expect.stringContaining('claimed by "neighbour"'),
  ]);

  const write = {
    toolCalls: [{ name: "Write", arguments: JSON.stringify({ file_path: box.path("mine/file"), content: "x" }) }],
  };
  model.mock.on({ userMessage: "own", hasToolResult: true, sequenceIndex: 0 }, write);
  model.calls("own", ...SHELL.claude("fleet claim . --owner me"), "done");
  await start("claude", "own");
  expect((await box.ask("claims")).data.claims).toMatchObject([{ owner: "neighbour" }, { owner: "me" }]);
  expect(box.exists("mine/file")).toBe(true);
});

test("with the hook, codex cannot patch another owner's workspace, and can once it is released", async () => {
  const { box, model, start, toolResults } = await machine();
  await box.ask("hook install codex");
  await box.claimAs("neighbour", "mine");
  model.calls(
    "patch",
    ...SHELL.codex("apply_patch <<'E'\n*** Begin Patch\n*** Add File: file\n+x\n*** End Patch\nE"),
    "done",
  );
  const patch = () => start("codex", "patch", ["--sandbox=workspace-write", "--dangerously-bypass-hook-trust"]);
  await patch();
  expect([box.exists("mine/file"), toolResults()]).toEqual([false, expect.stringContaining('claimed by "neighbour"')]);
  await box.ask("release mine --owner neighbour");
  await patch();
  expect(box.exists("mine/file")).toBe(true);
});

test("inside Codex's sandbox, fleet gives the true answer or exits 1 with the remedy", async () => {
  const { box, model, start, toolResults } = await machine();
  await box.standIn("theirs");
  await box.claimAs("neighbour", "mine");
  const commands = ["repo ../theirs --for me", "repo . --for me", "claim ../theirs --owner me"];
  model.calls(
    "look",
    ...SHELL.codex(commands.map((command) => `../bin/fleet ${command} 2>&1; echo "exit $?"`).join("; ")),
    "done",
  );
  await start("codex", "look", ["--sandbox=workspace-write"]);
  const [unseen, claimed, claiming] = toolResults().split(/(?<=^exit \d)$/m);
  expect(unseen).toMatch(/outside the sandbox.*exit 1$|aider.*exit 3$/s);
  expect(claimed).toMatch(/"neighbour".*exit 3$/s);
  expect(claiming).toMatch(/outside (?:the sandbox|it).*exit 1$/s);
});
