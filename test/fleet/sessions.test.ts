import fs from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { readMessages, summarize } from "../../src/adapters/transcripts/summary.js";
import { withFile } from "../../src/store/disk.js";
import { systemDisk } from "../../src/store/system-disk.js";
import { sandbox, tempDirectory } from "../support/sandbox.js";
import { jsonLines, reply, user, writeTranscript } from "../support/transcripts.js";

const conversation = [
  { type: "queue-operation", content: "not the prompt" },
  user("injected", { isMeta: true }),
  user("First question", { timestamp: "2027-01-04T10:00:00.000Z" }),
  { type: "api-request-blob", message: { content: [{ type: "user", text: "blob" }] } },
  reply("m1", { type: "thinking", thinking: "hm" }),
  reply("m1", "Let me look."),
  reply("m1", { type: "tool_use", name: "Read", input: {} }),
  user([{ type: "tool_result", content: "file" }]),
  reply("m1", "Still looking."),
  reply("side", "a subagent", { isSidechain: true }),
  user("<task-notification>done</task-notification>"),
  reply("m2", "Thé answer"),
  reply("m3", "API Error", { isApiErrorMessage: true }),
];

async function fleet() {
  const box = sandbox({
    agents: [
      { name: "a", working_directory: "a.b" },
      { name: "neighbour", working_directory: "a_b" },
    ],
  });
  const write = (id, records = conversation, directory = "a.b") => writeTranscript(box, directory, id, records);
  return { box, write, manager: await box.manager() };
}
const idsOf = (sessions) => sessions.map(({ sessionId }) => sessionId);

test("a transcript gives its conversation, summary and usage", async () => {
  const { manager, write } = await fleet();
  fs.appendFileSync(write("session-abc123"), 'not json\n{"type":"user","message":{"content":"to');
  expect(await manager.getAgentSessionMessages("a", "session-abc123")).toEqual([
    { role: "user", content: "First question", timestamp: "2027-01-04T10:00:00.000Z" },
    { role: "assistant", content: "Let me look.\n\nStill looking." },
    { role: "assistant", content: "Thé answer" },
  ]);
  expect(await manager.getAgentSessions("a")).toMatchObject([
    { sessionId: "session-abc123", firstPrompt: "First question", lastAssistant: "Thé answer", messageCount: 3 },
  ]);
  expect(await manager.getAgentSessionUsage("a", "session-abc123")).toEqual({
    inputTokens: 213,
    turnCount: 2,
    hasData: true,
  });
  expect(await manager.getAgentSessionUsage("a", "missing")).toEqual({ inputTokens: 0, turnCount: 0, hasData: false });
  expect(await manager.getAgentSessionMessages("a", "missing")).toEqual([]);
});

test("sessions come newest first, up to a limit, and one that cannot be read hides no other", async () => {
  const { manager, write } = await fleet();
  for (const [id, seconds] of [
    ["old", 1000],
    ["new", 3000],
    ["mid", 2000],
  ])
    fs.utimesSync(write(id), seconds, seconds);
  const folder = dirname(write("subagent", [reply("s", "x", { isSidechain: true })]));
  fs.mkdirSync(join(folder, "folder.jsonl"));
  fs.symlinkSync("loop.jsonl", join(folder, "loop.jsonl"));
  expect(idsOf(await manager.getAgentSessions("a", { limit: 2 }))).toEqual(["new", "mid"]);
  expect((await manager.getAgentSessions("a")).at(-1)).toMatchObject({
    sessionId: "old",
    lastModified: "1970-01-01T00:16:40.000Z",
  });
});

test("directories that share a folder neither see nor delete each other's sessions", async () => {
  const { manager, write } = await fleet();
  const theirs = write("theirs", conversation, "a_b");
  expect(dirname(write("mine"))).toBe(dirname(theirs));
  expect([idsOf(await manager.getAgentSessions("a")), idsOf(await manager.getAgentSessions("neighbour"))]).toEqual([
    ["mine"],
    ["theirs"],
  ]);
  expect([await manager.deleteSession("a", "theirs"), await manager.getAgentSessionMessages("a", "theirs")]).toEqual([
    false,
    [],
  ]);
  expect(fs.existsSync(theirs)).toBe(true);
});

test("names and deletions are events, seen by every process and with or without the cache", async () => {
  const { box, manager, write } = await fleet();
  const path = write("s", [...conversation, { type: "custom-title", customTitle: "Claude's own" }]);
  const before = fs.readFileSync(path, "utf8");
  const other = await box.manager();
  const names = async () => {
    const seen = [manager, other, await box.manager()].map(
      async (each) => (await each.getAgentSessions("a"))[0].customName,
    );
    return [...new Set(await Promise.all(seen))];
  };
  expect(await names()).toEqual(["Claude's own"]);
  await manager.setSessionName("a", "s", "  Bug hunt ");
  expect(await names()).toEqual(["Bug hunt"]);
  fs.rmSync(box.path(".herdctl/cache"), { recursive: true });
  expect(await names()).toEqual(["Bug hunt"]);
  for (const blank of [null, " "]) await other.setSessionName("a", "s", blank);
  expect(await names()).toEqual([undefined]);
  expect(fs.readFileSync(path, "utf8")).toBe(before);

  fs.mkdirSync(path.replace(".jsonl", "/subagents"), { recursive: true });
  expect([await manager.deleteSession("a", "s"), await manager.deleteSession("a", "s")]).toEqual([true, false]);
  expect([await other.getAgentSessions("a"), fs.readdirSync(dirname(path))]).toEqual([[], []]);
  expect(box.events().map(({ type }) => type)).toEqual(["session.named", "session.named", "session.deleted"]);
  expect(box.read(".herdctl/ledger.jsonl")).not.toContain("First question");
});

test("a new process reads only what was appended, and a rewritten transcript is read again", async () => {
  const { box, manager, write } = await fleet();
  const path = write("s", [...conversation, { type: "attachment", text: "x".repeat(500_000) }]);
  await manager.getAgentSessions("a");
  fs.appendFileSync(path, jsonLines([reply("m9", "Appended")]));
  const later = await box.manager();
  const reads = vi.spyOn(fs, "readSync");
  expect(await later.getAgentSessions("a")).toMatchObject([{ lastAssistant: "Appended", messageCount: 4 }]);
  const bytesRead = reads.mock.results.reduce((sum, { value }) => sum + value, 0);
  reads.mockRestore();
  expect(bytesRead).toBeGreaterThan(0);
  expect(bytesRead).toBeLessThan(5000);

  write("s", [user("Rewritten"), { type: "attachment", text: "y".repeat(600_000) }]);
  expect(await later.getAgentSessions("a")).toMatchObject([{ firstPrompt: "Rewritten", messageCount: 1 }]);
});

test("a command about one large session saves its summary, beside those that others saved", async () => {
  const { box, manager } = await fleet();
  writeTranscript(box, "a.b", "small", [user("A short one")]);
  await manager.getAgentSessions("a");
  writeTranscript(box, "a.b", "large", [user("A long one"), reply("m", "x".repeat(2_000_000))]);
  await box.cli("sessions rename large named");
  const name = fs.readdirSync(box.path(".herdctl/cache")).find((file) => file.startsWith("sessions-"));
  expect(box.read(`.herdctl/cache/${name}`)).toMatch(/A short one.*A long one/);
});

test("invalidateSessions makes a change be seen that kept the file's size and time", async () => {
  const { manager, write } = await fleet();
  const rewrite = (prompt) => fs.utimesSync(write("s", [user(prompt)]), 1000, 1000);
  rewrite("one");
  await manager.getAgentSessions("a");
  rewrite("two");
  manager.invalidateSessions("a");
  expect(await manager.getAgentSessions("a")).toMatchObject([{ firstPrompt: "two" }]);
});

test("an agent with no working directory has no sessions", async () => {
  const { manager } = await fleet();
  await manager.addAgent({ name: "homeless" });
  manager.invalidateSessions("homeless");
  expect([await manager.getAgentSessions("homeless"), await manager.deleteSession("homeless", "s")]).toEqual([
    [],
    false,
  ]);
});

test("a summary that is built up from appends cut at any bytes equals one that is read whole", async () => {
  const path = join(tempDirectory(), "t.jsonl");
  const records = fc.array(fc.constantFrom(...conversation), { maxLength: 30 });
  await fc.assert(
    fc.property(records, fc.array(fc.nat(), { maxLength: 6 }), (chosen, cuts) => {
      const bytes = Buffer.from(jsonLines(chosen));
      fs.writeFileSync(path, "");
      let summary: ReturnType<typeof summarize>;
      for (const end of [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length]) {
        fs.appendFileSync(path, bytes.subarray(fs.statSync(path).size, end));
        summary = withFile(systemDisk, path, (file) => summarize(file, summary && JSON.parse(JSON.stringify(summary))));
      }
      expect(summary).toEqual(withFile(systemDisk, path, (file) => summarize(file)));
      expect(summary.messageCount).toBe(withFile(systemDisk, path, readMessages).length);
    }),
  );
});
