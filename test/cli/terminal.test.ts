import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { HELD, HERDBOOK, isAlive, sandbox } from "../support/sandbox.js";

/** Runs a command on a real pseudo-terminal. What is written to its stdin is typed. */
function inTerminal(box, args) {
  const command = `exec '${process.execPath}' '${HERDBOOK}' ${args}`;
  const terminal = execa("script", ["-qec", command, "/dev/null"], {
    cwd: box.dir,
    env: { ...box.env, NO_COLOR: "1" },
    extendEnv: false,
    reject: false,
    buffer: false,
  });
  const screen = { terminal, text: "" };
  terminal.stdout.on("data", (chunk) => (screen.text = (screen.text + chunk).slice(-100_000)));
  onTestFinished(() => terminal.kill("SIGKILL"));
  return screen;
}

// The options are those of util-linux's `script`.
describe.skipIf(process.platform !== "linux")("in a terminal", () => {
  test("a job's control sequences are not acted on", async () => {
    const box = sandbox({ agents: [{ name: "a", command: ["printf", "a\\033]0;title\\007b\\033[2Jc\\n"] }] });
    const screen = inTerminal(box, "trigger a");
    expect((await screen.terminal).exitCode).toBe(0);
    expect(screen.text).toContain("abc");
    expect(screen.text).not.toContain("\u001b");
  });

  test("schedules go on while output is paused with Ctrl-S", async () => {
    const box = sandbox({ agents: [{ name: "a", command: ["seq", "2000"], schedules: { s: { interval: "20ms" } } }] });
    const screen = inTerminal(box, "start");
    await expect.poll(() => screen.text).toContain("completed");
    screen.terminal.stdin.write("\u0013");
    const before = box.events("job.ended").length;
    await expect.poll(() => box.events("job.ended").length).toBeGreaterThan(before + 20);
    await box.cli("stop --force");
  });

  test("closing it stops the fleet on record, and its job keeps a watcher", async () => {
    const box = sandbox({ agents: [{ name: "a", command: HELD, schedules: { s: { interval: "1h" } } }] });
    const screen = inTerminal(box, "start");
    await expect.poll(() => screen.text).toContain("waiting");
    screen.terminal.kill("SIGKILL");
    const { reason, process: supervisor } = await box.event("supervisor.stopped");
    expect(reason).toBe("stopped");
    await expect.poll(() => isAlive(supervisor.pid)).toBe(false);
    box.write("go");
    expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
  });

  test("Ctrl-C drops the backlog of a job that has ended", async () => {
    const box = sandbox({ agents: [{ name: "a", command: ["seq", "5000000"] }] });
    const screen = inTerminal(box, "trigger a");
    screen.terminal.stdout.pause();
    await box.event("job.ended");
    screen.terminal.stdin.write("\u0003");
    screen.terminal.stdout.resume();
    await screen.terminal;
    expect(screen.text).toContain("completed");
    expect(screen.text).not.toContain("5000000");
  });

  test("cancel asks first", async () => {
    const box = sandbox({ agents: [{ name: "a", command: HELD }] });
    const { stdout: jobId } = await box.cli("trigger a --detach");
    for (const [answer, exitCode, ends] of [
      ["n", 1, 0],
      ["y", 0, 1],
    ]) {
      const screen = inTerminal(box, `cancel ${jobId}`);
      await expect.poll(() => screen.text).toContain("[y/N]");
      screen.terminal.stdin.write(`${answer}\r`);
      expect((await screen.terminal).exitCode).toBe(exitCode);
      expect(box.events("job.ended")).toHaveLength(ends);
    }
  });
});
