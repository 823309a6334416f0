import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { herdrComputer } from "../support/computer.js";
import { modelSandbox } from "../support/model-server.js";

const RULES = "home/.codex/rules/herdr-dispatch.rules";

/** Roles in a fake Herdr, and a real Codex with a mock model for their sandbox. */
async function withCodex(options = {}) {
  const { box, model } = await modelSandbox({});
  const { pc, herdr, ...rest } = await herdrComputer(options);
  pc.write("home/.codex/config.toml", box.read("home/.codex/config.toml"));
  Object.assign(pc.env, { PATH: box.env.PATH, MOCK_API_KEY: "made-up" });
  let turns = 0;

  /** What the command prints when the Computer role's Codex runs it. */
  async function runAsCodex(cmd) {
    const prompt = `turn-${++turns}`;
    model.calls(prompt, "exec_command", { cmd, yield_time_ms: 30_000 }, "Done");
    const { cwd, pane_id } = herdr.paneOf("computer-orchestrator");
    const env = { ...pc.env, HERDR_ENV: "1", HERDR_PANE_ID: pane_id };
    const words = ["exec", "--skip-git-repo-check", "--sandbox=workspace-write", "-"];
    await execa("codex", words, { cwd, env, extendEnv: false, input: prompt });
    return model.requests().at(-1).messages.at(-1).content;
  }
  return { pc, herdr, runAsCodex, ...rest };
}

describe.skipIf(process.platform !== "linux")("a role in real Codex's sandbox", () => {
  test("is refused, as check says, until it has the rule that check prints", async () => {
    const { pc, herdr, prompted, runAsCodex } = await withCodex();
    const { exitCode, code, issues } = await pc.call("check --live");
    expect([exitCode, code, (await pc.call("check")).code]).toEqual([1, "bridge_refused", "bridge_refused"]);
    expect(issues[0].message).toContain(pc.path(RULES));

    herdr.onPrompt = ({ stage }) => (stage === "ready" ? "lose" : "obey");
    const submitted = pc.submit("e");
    const { command } = await prompted("ready");
    expect(await runAsCodex(command)).toMatch(/EPERM.*herdr-dispatch check/);

    pc.write(RULES, issues[0].message.match(/^prefix_rule.*$/gm).join("\n"));
    expect(await pc.call("check --live")).toMatchObject({ exitCode: 0, stderr: "" });
    expect(await pc.call("check", { HERDBOOK_HOME: pc.path("home/.local/state/herdbook") })).toMatchObject({
      stderr: "",
    });
    expect(await runAsCodex(`${command} --config other.yaml`)).toContain("takes --config only once");
    expect(await runAsCodex(command)).toContain("acknowledged");
    expect((await submitted).state).toBe("completed");
  });

  test("is named by check only if its own launcher and settings leave the socket closed", async () => {
    const launchers = { site: ["codex", "--yolo"], docs: ["codex", "--sandbox=read-only"] };
    const { pc } = await withCodex({
      isStarted: false,
      edit: ({ projects }) => {
        for (const [id, launcher] of Object.entries(launchers)) projects[id].orchestrator.launcher = launcher;
      },
    });
    const config = pc.read("home/.codex/config.toml");
    for (const [setting, names] of [
      ["", "computer-orchestrator, project-orchestrator-docs"],
      ['sandbox_mode = "danger-full-access"', "project-orchestrator-docs"],
      ['default_permissions = ":danger-full-access"', "project-orchestrator-docs"],
      ["sandbox_workspace_write.network_access = true", "project-orchestrator-docs"],
    ]) {
      pc.write("home/.codex/config.toml", `${config}\n${setting}`);
      expect((await pc.call("check")).stderr, setting).toContain(`answered by ${names}.`);
    }
  });
});
