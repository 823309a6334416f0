import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";

const REPORT_PEAK =
  "--import=data:text/javascript,process.on(%22exit%22,()=>console.error(%22peak%22,process.resourceUsage().maxRSS))";
const ONE_LONG_LINE = "head -c 100000000 /dev/zero | tr '\\0' x";

test.each(["command", "cli"])(
  "a line of 100 MB from a %s agent leaves the supervisor under 200 MB",
  async (runtime) => {
    const program = runtime === "command" ? { command: ["sh", "-c", ONE_LONG_LINE] } : {};
    const box = sandbox({ agents: [{ name: "a", runtime, ...program, schedules: { s: { interval: "1h" } } }] });
    box.write("bin/claude", `#!/bin/sh\n${ONE_LONG_LINE}\n`, 0o755);
    const env = { ...box.env, PATH: `${box.path("bin")}:${box.env.PATH}`, NODE_OPTIONS: REPORT_PEAK };
    const supervisor = box.cli("start", { env, stdout: "ignore" });
    const { jobId } = await box.event("job.ended");
    supervisor.kill("SIGTERM");
    const { exitCode, signal, stderr } = await supervisor;
    expect({ exitCode, signal, stderr }).toEqual({ exitCode: 0, stderr: expect.stringMatching(/^peak \d+$/m) });
    const peakKilobytes = Number(/^peak (\d+)$/m.exec(stderr)[1]);
    expect(box.read(`.herdctl/jobs/${jobId}/stdout`).length).toBe(100_000_000);
    expect(peakKilobytes).toBeLessThan(200 * 1024);
  },
);

test.each([
  ["a prompt", {}, "x".repeat(2 ** 20 + 1), "the limit is 1048576"],
  ["a config file", `# ${"x".repeat(8 * 2 ** 20)}`, "", "larger than the limit of 8 MB"],
  ["nesting", `agents: ${"[".repeat(100_000)}${"]".repeat(100_000)}`, "", "64"],
  ["a commit", { description: "\u0001".repeat(1_500_000) }, "", "over the limit of 8388608"],
])("%s past its limit is refused by name, and nothing starts", async (_, config, input, message) => {
  const box = sandbox();
  const agents = (more) =>
    JSON.stringify({ agents: [{ name: "a", command: ["touch", "ran"], ...more }] }).replaceAll("\\u0001", "\\x01");
  box.write("herdctl.yaml", typeof config === "string" ? config : agents(config));
  const { stderr, exitCode } = await box.cli("trigger a --prompt -", { input });
  expect([exitCode > 0, box.exists("ran"), stderr]).toEqual([true, false, expect.stringContaining(message)]);
  expect(stderr.length).toBeLessThan(1000);
});

test("a prompt that never ends is refused, and a usage error passes on no control character", async () => {
  const box = sandbox({ agents: [{ name: "a", command: ["true"] }] });
  expect((await box.cli("trigger a --prompt -", { input: undefined, stdin: { file: "/dev/zero" } })).stderr).toContain(
    "the limit is 1048576",
  );
  expect((await box.cli(["history", "-n", "\u001b[2J"])).stderr).toContain("argument '[2J' is invalid");
});
