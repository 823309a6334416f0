import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { modelSandbox } from "../support/model-server.js";
import { isAlive } from "../support/sandbox.js";

const SHELL_TOOLS = { sdk: (command) => ["Bash", { command }], codex: (cmd) => ["exec_command", { cmd }] };

async function fleetOf(settings, options?) {
  const { box, model } = await modelSandbox(
    { agents: [{ name: "a", working_directory: "work", ...settings }] },
    options,
  );
  box.write("work/.keep");
  const manager = await box.manager();
  const jobOf = async (started) => manager.getJob((await started).jobId);
  const run = (prompt, more = {}) => jobOf(manager.trigger("a", undefined, { prompt, wait: true, ...more }));
  const fork = (job, prompt) => jobOf(manager.forkJob(job.id, { prompt, wait: true }));
  return { box, model, manager, run, fork, lastRequest: () => JSON.stringify(model.requests().at(-1)) };
}

describe.each([
  ["sdk", { allowed_tools: ["Bash"] }],
  ["codex", { runtime: "codex", permission_mode: "bypassPermissions" }],
])("the real program of the %s runtime", (runtime, settings) => {
  test("runs a job, a resume and a fork, each with the right conversation and only its own usage", async () => {
    const { box, model, manager, run, fork, lastRequest } = await fleetOf({
      ...settings,
      system_prompt: "private-instructions",
    });
    model.says("second-ask", "second-answer");
    model.says("forked-ask", "forked-answer");
    model.says("fourth-ask", "fourth-answer");
    model.calls("first-ask", ...SHELL_TOOLS[runtime]("echo hi > made"), "first-answer");

    const first = await run("first-ask");
    expect(first).toMatchObject({
      status: "completed",
      summary: "first-answer",
      usage: { input_tokens: 200, output_tokens: 100 },
    });
    expect([box.read("work/made"), await manager.getJobFinalOutput(first.id)]).toEqual(["hi\n", "first-answer"]);
    expect(lastRequest()).toContain("private-instructions");

    const second = await run("second-ask", { resume: first.session_id });
    expect(lastRequest()).toContain("first-answer");
    const forked = await fork(second, "forked-ask");
    expect(lastRequest()).toMatch(/first-answer.*second-answer.*forked-ask/);
    const fourth = await run("fourth-ask", { resume: true });
    expect(lastRequest()).not.toContain("forked-ask");

    expect([second, forked, fourth].map(({ session_id }) => session_id === first.session_id)).toEqual([
      true,
      false,
      true,
    ]);
    for (const { usage } of [second, forked, fourth]) {
      expect(usage).toMatchObject({ input_tokens: 100, output_tokens: 50 });
      if (runtime === "codex") expect(usage.total_cost_usd).toBeNull();
      else expect(usage.total_cost_usd).toBeCloseTo(first.usage.total_cost_usd / 2, 8);
    }
  });

  test("is cancelled during a tool call, leaves no process, and can be resumed", async () => {
    const { box, model, manager, run } = await fleetOf(settings);
    model.says("go-on", "went on");
    model.calls("hang", ...SHELL_TOOLS[runtime]("echo $$ > pid; exec sleep 600"));
    const { jobId } = await manager.trigger("a", undefined, { prompt: "hang" });
    await expect.poll(() => box.lines("work/pid")).toHaveLength(1);
    expect((await manager.cancelJob(jobId)).terminationType).toBe("graceful");
    expect(isAlive(Number(box.read("work/pid")))).toBe(false);
    const { session_id: resume, status } = await manager.getJob(jobId);
    expect(status).toBe("cancelled");
    expect(await run("go-on", { resume })).toMatchObject({
      status: "completed",
      session_id: resume,
      usage: { input_tokens: 100 },
    });
  });

  test("reports a rate limit, and is never asked to resume a session that does not exist", async () => {
    const { model, run } = await fleetOf(settings);
    model.mock.nextRequestError(429);
    expect(await run("anything")).toMatchObject({ status: "failed", error: "API error 429 (rate_limit)" });
    await expect(run("anything", { resume: "session-abc123" })).rejects.toThrow(
      "no transcript of session session-abc123",
    );
  });
});

test("Codex is given the sandbox that the permission mode means, and a tool restriction stops its job", async () => {
  const { box, model, manager, run } = await fleetOf({ runtime: "codex" });
  model.says("hello", "hi");
  await run("hello");
  await manager.addAgent(
    { name: "a", runtime: "codex", working_directory: "work", permission_mode: "plan" },
    { replace: true },
  );
  await run("hello");
  const rollouts = readdirSync(box.path("home/.codex/sessions"), { recursive: true })
    .filter((name) => name.endsWith(".jsonl"))
    .sort();
  const sandboxes = rollouts.map(
    (name) => /"sandbox_policy":\{"type":"([\w-]+)"/.exec(box.read(`home/.codex/sessions/${name}`))[1],
  );
  expect(sandboxes).toEqual(["workspace-write", "read-only"]);
  await manager.addAgent({ name: "a", runtime: "codex", denied_tools: ["Bash"] }, { replace: true });
  await expect(run("hello")).rejects.toThrow("cannot enforce denied_tools");
});

describe("the session methods, on transcripts that real claude wrote", () => {
  test("list, read, measure, name and delete a session and its fork", async () => {
    const { box, model, manager, run, fork } = await fleetOf({});
    model.says("forked-ask", "forked-answer");
    model.calls("first-ask", "Write", { file_path: box.path("work/x"), content: "x" }, "first-answer");
    const first = await run("first-ask");
    const forked = await fork(first, "forked-ask");
    await manager.setSessionName("a", first.session_id, "Original");

    expect(await manager.getAgentSessions("a")).toMatchObject([
      {
        sessionId: forked.session_id,
        createdByJobId: forked.id,
        firstPrompt: "first-ask",
        lastAssistant: "forked-answer",
        messageCount: 4,
        customName: undefined,
      },
      {
        sessionId: first.session_id,
        createdByJobId: first.id,
        lastAssistant: "first-answer",
        messageCount: 2,
        customName: "Original",
      },
    ]);
    const messages = await manager.getAgentSessionMessages("a", forked.session_id);
    expect(messages.map(({ role, content }) => `${role}: ${content}`)).toEqual([
      "user: first-ask",
      "assistant: first-answer",
      "user: forked-ask",
      "assistant: forked-answer",
    ]);
    expect(await manager.getAgentSessionUsage("a", first.session_id)).toEqual({
      inputTokens: 100,
      turnCount: first.usage.num_turns,
      hasData: true,
    });
    expect(await manager.deleteSession("a", first.session_id)).toBe(true);
    await expect(manager.forkJob(first.id)).rejects.toMatchObject({ code: "JOB_FORK_ERROR", reason: "no_session" });
  });

  test.each([
    ["accents, spaces and an emoji", "é 🐑.x"],
    ["a path of over 200 characters", `${"long-".repeat(30)}/${"er_".repeat(30)}`],
  ])("find the folder of a directory with %s, reached through a link", async (_, directory) => {
    const { box, model, manager, run } = await fleetOf({});
    box.write(`${directory}/.keep`);
    rmSync(box.path("work"), { recursive: true });
    symlinkSync(box.path(directory), box.path("work"));
    model.says("hello", "hi");
    const { session_id: sessionId } = await run("hello");
    expect(await manager.getAgentSessions("a")).toMatchObject([{ sessionId }]);
  });

  test("a session that a job is writing to cannot be deleted or opened", async () => {
    const { box, model, manager } = await fleetOf({ allowed_tools: ["Bash"] });
    model.calls("hang", "Bash", { command: "touch ready; sleep 600" });
    await manager.trigger("a", undefined, { prompt: "hang" });
    await expect.poll(async () => box.exists("work/ready") && (await manager.getAgentSessions("a")).length).toBe(1);
    const [{ sessionId }] = await manager.getAgentSessions("a");
    await expect(manager.deleteSession("a", sessionId)).rejects.toMatchObject({ code: "SESSION_IN_USE" });
    await expect(manager.openChatSession("a", { resume: sessionId })).rejects.toMatchObject({ code: "SESSION_IN_USE" });
  });
});

describe("live chat sessions, through the real SDK", () => {
  const childrenNamed = (name) =>
    systemHost.processes.family({ ...systemHost.processes.self, pid: -1 }, `CHAT_TEST=${name}`).map(({ pid }) => pid);
  const marked = (name) => ({ env: { CHAT_TEST: `${name}-${process.pid}` } });
  const leftOf = (name) => childrenNamed(`${name}-${process.pid}`);

  test("listAgentCommands finds a project's own command, asks the model nothing, and leaves no process", async () => {
    const { box, model, manager } = await fleetOf({ runtime: "cli" }, marked("list"));
    box.write("work/.claude/commands/ship.md", "---\ndescription: Ship it\nargument-hint: <pr>\n---\nShip $ARGUMENTS");
    box.write("other/.keep");
    const commands = await manager.listAgentCommands("a");
    expect(commands).toContainEqual(
      expect.objectContaining({ name: "ship", description: expect.stringContaining("Ship it"), argumentHint: "<pr>" }),
    );
    expect(commands.map(({ name }) => name)).toContain("compact");
    expect(
      (await manager.listAgentCommands("a", { workingDirectory: box.path("other") })).map(({ name }) => name),
    ).not.toContain("ship");
    expect([model.requests(), leftOf("list")]).toEqual([[], []]);
  });

  test("a chat takes turns, calls an injected tool, and is closed by leaving its loop", async () => {
    const { model, manager, lastRequest } = await fleetOf({}, marked("turns"));
    model.says("second-ask", "second-answer");
    model.calls("first-ask", "mcp__calc__add", { numbers: [2, 3] }, "first-answer");
    const inputSchema = {
      type: "object",
      properties: { numbers: { type: "array", items: { type: "number" } } },
      required: ["numbers"],
    };
    const handler = async ({ numbers }) => ({ content: [{ type: "text", text: `sum-is-${numbers[0] + numbers[1]}` }] });
    const injectedMcpServers = {
      calc: { name: "calc", tools: [{ name: "add", description: "Adds", inputSchema, handler }] },
    };
    const chat = await manager.openChatSession("a", {
      prompt: "first-ask",
      injectedMcpServers,
      systemPromptAppend: "appended-words",
    });
    expect(leftOf("turns")).not.toEqual([]);

    const results = [];
    for await (const message of chat.messages) {
      if (message.type !== "result") continue;
      if (results.push(message.result) === 2) break;
      await chat.send("second-ask");
    }
    expect(results).toEqual(["first-answer", "second-answer"]);
    expect(lastRequest()).toMatch(/appended-words.*sum-is-5/);
    expect(leftOf("turns")).toEqual([]);
    await expect(chat.send("more")).rejects.toThrow("closed");
    expect(await manager.getAgentSessions("a")).toMatchObject([{ messageCount: 4 }]);
  });

  test("an injected tool's schema reaches the model as given, and its handler gets every argument", async () => {
    const { model, manager } = await fleetOf({ tools: ["Read"] }, { env: { ENABLE_TOOL_SEARCH: "false" } });
    const sent = { id: 7, extra: { deep: true } };
    model.calls("ask", "mcp__s__find", sent, "done");
    const properties = {
      id: { anyOf: [{ type: "string" }, { type: "integer" }] },
      mode: { not: { const: "x" }, default: "y" },
    };
    const inputSchema = { type: "object", properties, required: ["id"], additionalProperties: true };
    const received = [];
    const handler = async (input) => ({ content: [{ type: "text", text: String(received.push(input)) }] });
    const injectedMcpServers = {
      s: { name: "s", tools: [{ name: "find", description: "Finds", inputSchema, handler }] },
    };
    const chat = await manager.openChatSession("a", { prompt: "ask", injectedMcpServers });
    for await (const { type } of chat.messages) if (type === "result") break;
    expect(received).toEqual([sent]);
    const shown = model
      .requests()
      .flatMap(({ tools }) => tools ?? [])
      .find((tool) => tool.function.name === "mcp__s__find");
    expect(shown.function.parameters).toMatchObject(inputSchema);
  });

  test("while a chat is open, no process can resume, reopen or delete its session", async () => {
    const { box, model, manager } = await fleetOf({}, marked("held"));
    model.says("ask", "answer");
    const chat = await manager.openChatSession("a", { prompt: "ask" });
    await expect.poll(async () => (await manager.getAgentSessions("a"))[0]?.messageCount).toBe(2);
    const [{ sessionId }] = await manager.getAgentSessions("a");
    await expect(manager.openChatSession("a", { resume: sessionId })).rejects.toMatchObject({ code: "SESSION_IN_USE" });
    await expect(manager.trigger("a", undefined, { resume: sessionId })).rejects.toThrow("has that chat session open");
    expect((await box.json(`sessions delete ${sessionId}`)).error.code).toBe("SESSION_IN_USE");
    await chat.close();
    expect(await manager.deleteSession("a", sessionId)).toBe(true);
  });

  test("stop closes a chat in mid-tool, and its MCP credentials were never on a command line", async () => {
    const mcp_servers = { probe: { command: "sh", args: ["-c", 'echo "$KEY" > got'], env: { KEY: "private-token" } } };
    const { box, model, manager } = await fleetOf({ allowed_tools: ["Bash"], mcp_servers }, marked("stop"));
    model.calls("hang", "Bash", { command: "ps -ww -o args= -p $PPID > argv; touch ready; sleep 600" });
    await manager.openChatSession("a", { prompt: "hang" });
    await expect.poll(() => box.exists("work/ready") && box.exists("work/got")).toBe(true);
    const configFile = /--mcp-config[= ](\S+)/.exec(box.read("work/argv"))[1];
    expect([box.read("work/got"), existsSync(configFile)]).toEqual(["private-token\n", false]);
    await manager.stop();
    expect(box.read("work/argv")).not.toContain("private-token");
    expect(leftOf("stop")).toEqual([]);
  });
});
