import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readLaunchdAgent, readSystemdUnit } from "../../src/adapters/services/read-unit.js";
import { launchdAgent, systemdUnit } from "../../src/adapters/services/units.js";
import { shellLine, shellWords } from "../../src/adapters/shell.js";
import { pinsCheck } from "../../src/audit/checks/pins.js";
import { systemDisk } from "../../src/store/system-disk.js";
import { computer, DISPATCH } from "../support/computer.js";
import { FLEET } from "../support/occupancy.js";
import { HERDBOOK, sandbox } from "../support/sandbox.js";
import { installPackage, isolatePath, remove, start } from "./support.js";

const onLinux = test.runIf(process.platform === "linux");
const pinsOf = async (box) => (await box.json("doctor")).checks.find(({ name }) => name === "pinned_paths");

function machine() {
  const pc = computer();
  pc.write("herdctl.yaml", { cluster: { url: "nats://127.0.0.1:1" }, agents: [] });
  pc.write("home/.config/dagu/dags/.keep");
  isolatePath(pc);
  pc.write("tools/rm", '#!/bin/sh\ncommand -p rm "$@"', 0o755);
  for (const [name, script] of Object.entries({ herdbook: HERDBOOK, fleet: FLEET, "herdr-dispatch": DISPATCH }))
    pc.write(`tools/${name}`, `#!/bin/sh\nexec ${shellLine([process.execPath, script])} "$@"`, 0o755);
  const mend = async ({ fix }) =>
    expect(await start(pc, ["/bin/sh", "-ec", fix], { cwd: "/" })).toMatchObject({ exitCode: 0 });
  return { pc, mend };
}

onLinux("each pin of a package that has gone is named, and the commands that are given mend them all", async () => {
  const { pc, mend } = machine();
  const bin = installPackage(pc);
  for (const [name, words] of [
    ["herdbook", "service install"],
    ["herdbook", "service install --worker --name w --labels a,b --slots 3"],
    ["fleet", "hook install claude"],
    ["fleet", "hook install codex"],
    ["herdr-dispatch", "install"],
  ])
    expect(await pc.run(join(bin, `${name}.cjs`), words)).toMatchObject({ exitCode: 0 });
  expect(await pinsOf(pc)).toMatchObject({ status: "pass", detail: "all found" });

  remove(pc, "pkg");
  const broken = await pinsOf(pc);
  expect([broken.status, broken.detail.split("\n").length]).toEqual(["fail", 6]);
  expect(broken.fix).toContain("--worker --name=w --labels=a,b --slots=3");
  expect((await pc.ask("doctor")).data.checks).toContainEqual(
    expect.objectContaining({ name: "pinned_paths", status: "fail" }),
  );
  await mend(broken);
  expect([(await pinsOf(pc)).status, fs.readdirSync(pc.path("home/.config/systemd/user")).length]).toEqual(["pass", 3]);
});

onLinux("the service of a fleet that has gone is removed by its fix", async () => {
  const { pc, mend } = machine();
  pc.write("other/herdctl.yaml", { agents: [] });
  await pc.cli("service install", { cwd: pc.path("other") });
  remove(pc, "other");
  const broken = await pinsOf(pc);
  expect(broken.detail).toContain("other/herdctl.yaml, which is gone");
  await mend(broken);
  expect([(await pinsOf(pc)).status, pc.lines("calls").at(-1)]).toEqual(["pass", expect.stringContaining("disable")]);
});

test.each([
  ["linux", ".config/systemd/user/herdbook-1a2b3c4d.service", systemdUnit],
  ["darwin", "Library/LaunchAgents/herdbook.herdbook-1a2b3c4d.plist", launchdAgent],
])("on %s, the pins of version 0.1.0 get a warning, and fail once their Node is gone", (platform, file, render) => {
  const box = sandbox({ agents: [] });
  const [node, config] = [box.path("Cellar/node"), box.path("herdctl.yaml")];
  const argv = [node, HERDBOOK, "start", "--keep-jobs", "--config", config, "--state", box.stateDir];
  const command = `${node} ${FLEET} hook claude || { echo 'The edit guard could not run.' >&2; exit 2; }`;
  box.write("Cellar/node");
  box.write(`home/${file}`, render({ name: "n", description: "", argv, env: {}, logFile: "" }, "mark"));
  box.write("home/.claude/settings.json", { hooks: { PreToolUse: [{ hooks: [{ command }] }] } });
  const fix = `herdbook service install --config ${config} --state ${box.stateDir}\nfleet hook install claude`;
  const check = () => pinsCheck({ disk: systemDisk, env: box.env, platform });
  expect(check()).toMatchObject({ status: "warn", fix });
  remove(box, "Cellar");
  expect(check()).toMatchObject({ status: "fail", fix, detail: expect.stringContaining(`${node}, which is gone`) });
});

test("a command and its variables are read back as they were written, whatever they hold", async () => {
  const unit = fc.oneof(
    fc.constantFrom(..."$%\"'\\<&#;= \n\x7f"),
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
  );
  const text = fc.string({ unit });
  await fc.assert(
    fc.property(fc.array(text), text, (argv, value) => {
      const service = { name: "n", description: "", argv, env: { A: value }, logFile: "" };
      expect(readSystemdUnit(systemdUnit(service, "mark"))).toEqual({ argv, env: service.env });
      expect(readLaunchdAgent(launchdAgent(service, "mark"))).toEqual({ argv, env: service.env });
      expect(shellWords(shellLine(argv))).toEqual(argv);
    }),
  );
});
