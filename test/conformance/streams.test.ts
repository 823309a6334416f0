import { execa } from "execa";
import { expect, test } from "vitest";
import { collect, ROOT } from "../support/sandbox.js";
import { anIsoTime, opened } from "./support.js";

/** What a stream has to give now: stopping the manager ends it. */
async function drained(manager, stream) {
  await manager.stop();
  return collect(stream);
}
const messagesOf = (entries) => entries.map(({ message }) => message.replace(/job-\S+/, "JOB"));

test("streamLogs gives history, filtered by level, agent and job, up to a limit", async () => {
  const { manager } = await opened();
  const { jobId } = await manager.trigger("echo", "hourly", { wait: true });
  await manager.trigger("failing", undefined, { wait: true });
  const logs = (options) => drained(manager, manager.streamLogs(options));
  const failed = "JOB failed: The command exited with status 1";
  expect(messagesOf(await logs())).toEqual([
    "JOB started (manual hourly)",
    "hourly prompt",
    "JOB completed",
    "JOB started (manual)",
    "oops",
    failed,
  ]);
  expect(messagesOf(await logs({ level: "warn" }))).toEqual(["oops", failed]);
  expect(messagesOf(await logs({ level: "error", agentName: "failing" }))).toEqual([failed]);
  expect(await logs({ level: "error", agentName: "echo" })).toEqual([]);
  expect(messagesOf(await logs({ historyLimit: 2 }))).toEqual(["oops", failed]);
  expect(await logs({ includeHistory: false })).toEqual([]);
  expect((await logs({ level: "debug" })).map(({ source }) => source)).toEqual(
    expect.arrayContaining(["fleet", "agent", "job"]),
  );
  expect((await collect(manager.streamLogs({ jobId })))[1]).toEqual({
    timestamp: expect.stringMatching(anIsoTime),
    level: "info",
    source: "job",
    agentName: "echo",
    jobId,
    scheduleName: "hourly",
    message: "hourly prompt",
    data: { outputType: "stdout" },
  });
});

test("streams that join a busy job at any moment get each line once, in order", async () => {
  const { box, manager } = await opened();
  const script =
    "n=0; until [ -e go ]; do n=$((n+1)); printf line; echo $n; [ $((n % 20)) = 0 ] && sleep 0.01; done; echo $n > count";
  await manager.addAgent({ name: "busy", command: ["sh", "-c", script], working_directory: "." });
  const { jobId } = await manager.trigger("busy");
  const streams = [];
  for (let round = 1; round <= 5; round++) {
    streams.push(
      collect(manager.streamLogs({ agentName: "busy", historyLimit: 1e6 })),
      collect(manager.streamJobOutput(jobId)),
    );
    await expect.poll(() => box.lines(`.herdctl/jobs/${jobId}/stdout`).length).toBeGreaterThan(round * 50);
  }
  box.write("go");
  await manager.stop();
  const expected = Array.from({ length: Number(box.read("count")) }, (_, index) => `line${index + 1}`);
  for (const entries of await Promise.all(streams))
    expect(messagesOf(entries.filter(({ data }) => data.outputType))).toEqual(expected);
});

test("streamAgentLogs follows one agent, by either name, in any process", async () => {
  const { box, manager } = await opened();
  const stream = manager.streamAgentLogs("member");
  await box.cli("trigger echo");
  await box.cli("trigger member");
  expect(messagesOf(await drained(manager, stream))).toEqual([
    "JOB started (manual)",
    box.path("team"),
    "JOB completed",
  ]);
});

test("a stream that is waiting ends when it is returned from", async () => {
  const { manager } = await opened();
  const iterator = manager.streamLogs()[Symbol.asyncIterator]();
  const waiting = iterator.next();
  await iterator.return();
  expect((await waiting).done).toBe(true);
});

test("a slow reader of a large output holds little of it, and after break the process exits by itself", async () => {
  const { box } = await opened();
  const script = `
    import { FleetManager } from "herdbook";
    const manager = new FleetManager({ configPath: process.argv[1], stateDir: process.argv[1] + "/.herdctl" });
    await manager.initialize();
    await manager.addAgent({ name: "loud", command: ["sh", "-c", "yes 0123456789 | head -c 300000000"] });
    const stream = manager.streamLogs({ agentName: "loud", includeHistory: false });
    const { jobId } = await manager.trigger("loud");
    let lines = 0;
    for await (const entry of stream) {
      if (++lines === 10) while ((await manager.getJob(jobId)).status === "running") await new Promise(setImmediate);
      if (lines === 20000) break;
    }
    console.log(process.resourceUsage().maxRSS / 1024);`;
  const { stdout } = await execa(process.execPath, ["--input-type=module", "-e", script, box.dir], { cwd: ROOT });
  expect(Number(stdout)).toBeLessThan(200);
});
