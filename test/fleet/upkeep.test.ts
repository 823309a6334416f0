import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { loadFleet } from "../../src/config/load.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { installService } from "../../src/supervisor/service.js";
import { mockGitHub } from "../support/github.js";
import { modelSandbox } from "../support/model-server.js";
import { HELD, ROOT, sandbox } from "../support/sandbox.js";
import { GITHUB_TOKEN, mockService } from "../support/services.js";
import { startUnit } from "../upgrades/support.js";

describe("retention", () => {
  const agents = [
    { name: "a", command: ["echo", "hello"] },
    { name: "held", command: HELD },
  ];

  test("prune removes the output of jobs that are old enough, and nothing else", async () => {
    const box = sandbox({ agents });
    const manager = await box.manager();
    const { jobId } = await manager.trigger("a", undefined, { wait: true });
    const held = await manager.trigger("held");
    box.write(".herdctl/jobs/job-2020-01-01-abcdef.yaml", "herdctl's own");
    const ledger = box.read(".herdctl/ledger.jsonl");
    expect((await box.cli("prune")).exitCode).toBe(2);
    expect((await box.json("prune --older-than 1h")).jobIds).toEqual([]);
    await expect.poll(async () => (await box.json("prune --older-than 1s --dry-run")).jobIds).toEqual([jobId]);
    expect(await manager.getJobFinalOutput(jobId)).toBe("hello\n");

    expect((await box.json("prune --older-than 1s")).jobIds).toEqual([jobId]);
    expect(
      [`${jobId}/stdout`, `${held.jobId}/stdout`, "job-2020-01-01-abcdef.yaml"].map((name) =>
        box.exists(`.herdctl/jobs/${name}`),
      ),
    ).toEqual([false, true, true]);
    expect(box.read(".herdctl/ledger.jsonl").startsWith(ledger)).toBe(true);
    await expect(manager.getJobFinalOutput(jobId)).rejects.toMatchObject({ code: "OUTPUT_PRUNED" });
    expect((await box.cli(`job ${jobId}`)).stdout).toMatch(/completed[\s\S]*pruned at/);
    expect((await box.json("prune --older-than 1s")).jobIds).toEqual([]);
  });

  test("a running fleet prunes by itself where the config asks", async () => {
    const box = sandbox({ agents, retention: { job_output: "1s" } });
    const { job } = await box.json("trigger a");
    await box.supervise();
    expect((await box.event("output.pruned")).jobIds).toEqual([job.id]);
  });
});

describe("the service, with a stand-in for the service manager", () => {
  function managed(config) {
    const box = sandbox(config, { env: { SLACK_BOT_TOKEN: "xoxb-made-up", ONLY_HERE: "x" } });
    for (const name of ["systemctl", "launchctl"])
      box.write(`bin/${name}`, `#!/bin/sh\necho "$*" >> "${box.path("calls")}"`, 0o755);
    box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
    return box;
  }

  test.runIf(process.platform === "linux")(
    "its unit's own command and variables run the fleet, and a restart kills no job",
    async () => {
      const hooks = { on_error: [{ type: "slack", channel_id: "C1", api_url: (await mockService()).url }] };
      const box = managed({ agents: [{ name: "a", command: HELD, hooks, schedules: { s: { interval: "1h" } } }] });
      const { name, files, warnings } = await box.json("service install");
      const unit = readFileSync(files[0].path, "utf8");
      expect(box.lines("calls")).toEqual([
        "--user daemon-reload",
        `--user enable ${name}.service`,
        `--user restart ${name}.service`,
      ]);
      expect([unit, warnings]).toEqual([
        expect.stringMatching(/KillMode=process\nRestart=on-failure/),
        [expect.stringContaining("SLACK_BOT_TOKEN")],
      ]);
      const quoted = (key) =>
        unit
          .match(new RegExp(`^${key}=.*`, "gm"))
          .join(" ")
          .match(/"(?:\\.|[^"])*"/g)
          .map((word) => JSON.parse(word));
      const pinned = Object.fromEntries(quoted("Environment").map((entry) => entry.split(/=(.*)/, 2)));
      expect(pinned).toEqual({ PATH: box.env.PATH, TZ: "UTC", HERDBOOK_HOME: box.path("home/.local/state/herdbook") });

      const launch = () => startUnit(box, unit);
      const first = launch();
      await expect.poll(() => box.exists("starts")).toBe(true);
      first.kill("SIGTERM");
      expect((await first).exitCode).toBe(0);
      launch();
      await box.event("supervisor.started", 1);
      box.write("go");
      expect([(await box.event("job.ended")).status, box.lines("starts").length]).toEqual(["completed", 1]);

      expect(await box.json("service uninstall")).toEqual({ removed: files[0].path });
      expect([box.lines("calls")[3], await box.json("service uninstall")]).toEqual([
        `--user disable --now ${name}.service`,
        { removed: null },
      ]);
    },
  );

  test("launchd leaves its jobs alone, and starts it again only after a failure", async () => {
    const box = managed({ agents: [] });
    const store = new FleetStore(systemHost, box.stateDir, "test");
    const { files } = await installService(store, await loadFleet(box.dir), box.env, { platform: "darwin" });
    expect(readFileSync(files[0].path, "utf8")).toMatch(
      /HERDBOOK_HOME[\s\S]*AbandonProcessGroup<\/key><true\/>[\s\S]*SuccessfulExit<\/key><false\/>/,
    );
    expect(box.lines("calls").map((line) => line.split(" ")[0])).toEqual(["bootout", "bootstrap"]);
  });

  test("a variable whose default the service would get instead is named", async () => {
    const box = managed({ agents: [{ name: "a", prompt: "${ONLY_HERE:-other} ${HOME} ${UNSET:-same}" }] });
    expect((await box.json("service install --dry-run")).warnings).toEqual([
      expect.stringContaining("not have ONLY_HERE."),
    ]);
  });

  test("a config that needs this shell's variables is refused, and nothing is installed", async () => {
    const box = managed({ agents: [{ name: "a", prompt: "${ONLY_HERE}" }] });
    expect([(await box.cli("service install")).stderr, box.exists("calls")]).toEqual([
      expect.stringMatching(/ONLY_HERE[\s\S]*\.env/),
      false,
    ]);
  });
});

test("the nightly example works through issues under its budget, reports a failure, and shows no token anywhere", async () => {
  const [github, slack] = [await mockGitHub(2), await mockService()];
  const { box, model } = await modelSandbox(readFileSync(join(ROOT, "examples/nightly-issues/herdctl.yaml"), "utf8"));
  const secrets = { GITHUB_TOKEN, SLACK_BOT_TOKEN: "xoxb-made-up" };
  const settings = {
    ...secrets,
    REPO: "acme/shop",
    CHECKOUT: box.path("shop"),
    SLACK_CHANNEL: "C1",
    GITHUB_API_URL: github.url,
    SLACK_API_URL: slack.url,
  };
  box.write(
    ".env",
    Object.entries(settings)
      .map((entry) => entry.join("="))
      .join("\n"),
  );
  box.write("shop/README.md");
  model.says("Issue 1", "Fixed");
  const seen = [];
  const look = () =>
    seen.push(
      ...[...systemHost.processes.source.commands().values()]
        .map((argv) => argv.join(" "))
        .filter((line) => /herdbook|claude/.test(line)),
    );
  const looking = setInterval(look, 20);
  const run = async (command) => seen.push(await box.cli(command).then(({ stdout, stderr }) => stdout + stderr));
  await run("trigger fixer --schedule night");
  model.mock.nextRequestError(400);
  await run("trigger fixer --schedule night");
  clearInterval(looking);
  expect(github.issues.map(({ labels }) => labels)).toEqual([["agent-done"], ["agent-failed"]]);
  expect(slack.requests).toMatchObject([{ body: { text: expect.stringMatching(/^fixer failed[\s\S]*#2: Issue 2/) } }]);
  expect(box.events("job.started")[0].budget).toEqual({ capUsd: 2, reservedUsd: 2 });

  const commands = [
    "status",
    "jobs",
    "items",
    "usage",
    "history --all",
    "logs",
    "doctor",
    "config show",
    "why fixer",
    "service install --dry-run",
    "replay fleet",
  ];
  await Promise.all(commands.map((command) => run(`${command} --json`)));
  const folders = [box.stateDir, box.path("home/.local/state")];
  const paths = folders.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)));
  seen.push(...paths.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, "latin1")));
  expect(seen.join("\n")).toContain("--max-budget-usd=2");
  for (const secret of [...Object.values(secrets), box.env.ANTHROPIC_API_KEY])
    expect(seen.filter((text) => text.includes(secret))).toEqual([]);
});
