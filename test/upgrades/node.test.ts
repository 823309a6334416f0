import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { computer, herdrComputer } from "../support/computer.js";
import { HERDR_SCHEMA } from "../support/fake-herdr.js";
import { modelSandbox } from "../support/model-server.js";
import { HELD, sandbox } from "../support/sandbox.js";
import { mockService } from "../support/services.js";
import { installNode, installPackage, isolatePath, link, remove, start, startUnit } from "./support.js";

/**
 * How each manager lays Node out. `folder` goes in an upgrade, `onPath` is what the shell has, and `point` makes that
 * lead to a version. Global packages lie in the version's folder, except with Homebrew.
 */
const MANAGERS = {
  Homebrew: {
    folder: (version) => `brew/Cellar/node/${version}_1`,
    onPath: () => "brew/bin",
    point: (box, folder) => link(box, `${folder}/bin/node`, "brew/bin/node"),
    packages: "brew/lib",
  },
  nvm: {
    folder: (version) => `it's $HOME [100%]/.nvm/versions/node/v${version}`,
    onPath: (folder) => `${folder}/bin`,
  },
  fnm: {
    folder: (version) => `fnm/node-versions/v${version}/installation`,
    onPath: () => "run/fnm_multishells/1_2/bin",
    point(box, folder, isUpgrade) {
      if (isUpgrade) remove(box, "run");
      else link(box, folder, "run/fnm_multishells/1_2");
    },
  },
  "asdf or Volta": {
    folder: (version) => `asdf/installs/nodejs/${version}`,
    onPath: () => "asdf/shims",
    point: (box, folder) => box.write("asdf/shims/node", `#!/bin/sh\nexec ${box.path(folder)}/bin/node "$@"`, 0o755),
  },
};

function managed(box, { folder, onPath, point, packages }) {
  const [old, next] = [folder("26.1.0"), folder("28.2.0")];
  const node = installNode(box, `${old}/bin/node`);
  const bin = installPackage(box, `${packages ?? `${old}/lib`}/node_modules/herdbook`);
  point?.(box, old);
  isolatePath(box, onPath(old));
  // It is the last of its kind in the alphabet, and says that it is too old to run herdbook.
  box.write(`${folder("8.17.0")}/bin/node`, "#!/bin/sh\necho v25.9.0", 0o755);
  return {
    run: (name, words) => start(box, [node, join(bin, `${name}.cjs`), ...words.split(" ")]),
    upgrade() {
      fs.mkdirSync(box.path(next, ".."), { recursive: true });
      fs.renameSync(box.path(old), box.path(next));
      point?.(box, next, true);
    },
    uninstall: () => remove(box, old),
  };
}

const guardOf = (box) => JSON.parse(box.read("home/.claude/settings.json")).hooks.PreToolUse[0].hooks[0].command;

function edit(box, path) {
  const input = JSON.stringify({ tool_name: "Write", tool_input: { file_path: box.path(path) } });
  return start(box, ["/bin/sh", "-c", guardOf(box)], { input });
}

describe.runIf(process.platform === "linux").each(Object.entries(MANAGERS))("after an upgrade by %s", (_, manager) => {
  test("the guard still guards, the service starts, and a running supervisor's watcher and hooks work", async () => {
    const service = await mockService();
    const agent = { name: "a", command: HELD, schedules: { s: { interval: "1d" } }, workspace_claim: "off" };
    const box = sandbox({ agents: [{ ...agent, hooks: { after_run: [{ type: "webhook", url: service.url }] } }] });
    const { run, upgrade } = managed(box, manager);
    box.write("theirs/file");
    await run("fleet", "claim theirs --owner other");
    await run("fleet", "hook install claude");
    const [{ content: unit }] = JSON.parse((await run("herdbook", "service install --json")).stdout).files;
    const supervisor = startUnit(box, unit);
    await expect.poll(() => box.exists("starts")).toBe(true);

    upgrade();
    expect(await edit(box, "free")).toMatchObject({ exitCode: 0, stdout: "", stderr: "" });
    expect((await edit(box, "theirs/file")).stdout).toContain('"deny"');

    supervisor.kill("SIGTERM");
    expect((await supervisor).exitCode).toBe(0);
    box.write("go");
    await expect.poll(() => service.requests.length).toBe(1);

    // A program that was installed with the new Node is found too.
    box.write("herdctl.yaml", { agents: [{ ...agent, name: "b", command: ["node", "-e", "0"] }] });
    startUnit(box, unit);
    expect(await box.event("job.ended", 1)).toMatchObject({ agent: "b", status: "completed" });
  });
});

test("a guard whose package has moved runs the fleet that is beside herdbook on PATH, and no other of that name", async () => {
  const box = sandbox();
  const { run, uninstall } = managed(box, MANAGERS.nvm);
  box.write("theirs/file");
  await run("fleet", "claim theirs --owner other");
  await run("fleet", "hook install claude");
  uninstall();
  box.write("stranger/fleet", `#!/bin/sh\n: > ${box.path("ran")}`, 0o755);
  isolatePath(box, "stranger", "new/bin");
  expect([(await edit(box, "theirs/file")).exitCode, box.exists("ran")]).toEqual([127, false]);

  installPackage(box, "new/lib");
  for (const name of ["herdbook", "fleet"]) link(box, `new/lib/dist/bin/${name}.cjs`, `new/bin/${name}`);
  fs.symlinkSync(process.execPath, box.path("new/bin/node"));
  expect([(await edit(box, "theirs/file")).stdout, box.exists("ran")]).toEqual([
    expect.stringContaining('"deny"'),
    false,
  ]);
});

test("an older Node is refused by name, by a command and by the library", async () => {
  const box = sandbox();
  const bin = installPackage(box);
  box.write("old.cjs", 'Object.defineProperty(process.versions, "node", { value: "24.1.0" });');
  for (const script of [join(bin, "fleet.cjs"), join(bin, "../lib/index.js")]) {
    expect(await box.run("--require=./old.cjs", [script])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(`herdbook needs Node 26 or later, and ${process.execPath} is 24.1.0.`),
    });
  }
});

test("with herdbook gone, the real Claude Code goes on editing, and reports the guard", async () => {
  const { box, model } = await modelSandbox();
  await box.run(join(installPackage(box), "fleet.cjs"), "hook install claude");
  remove(box, "pkg");
  model.calls("write", "Write", { file_path: box.path("file"), content: "x" }, "done");
  const words = ["--print", "--permission-mode=acceptEdits", "--output-format=stream-json", "--verbose"];
  const { stdout } = await start(box, ["claude", ...words, "--include-hook-events"], { input: "write" });
  expect([box.exists("file"), stdout]).toEqual([true, expect.stringContaining("herdbook cannot run, since")]);
});

test.runIf(process.platform === "linux")("dispatch's service starts after an upgrade", async () => {
  const pc = computer();
  const { run, upgrade } = managed(pc, MANAGERS.nvm);
  const { service } = JSON.parse((await run("herdr-dispatch", "install")).stdout);
  upgrade();
  const watch = startUnit(pc, fs.readFileSync(service, "utf8"));
  await expect.poll(() => watch.seen).toContain("managed_projects");
});

test.skipIf(!HERDR_SCHEMA)("a running dispatch daemon's callbacks name a Node that exists", async () => {
  const { pc, herdr } = await herdrComputer();
  const { PATH } = pc.env;
  const { run, upgrade } = managed(pc, MANAGERS.nvm);
  const daemon = run("herdr-dispatch", "daemon");
  pc.env.PATH = PATH;
  await expect.poll(() => daemon.seen).toContain("listening");
  // A prompt that has been sent cannot be changed, so the daemon's first is answered before anything moves.
  await pc.logged("hop.accepted");
  upgrade();
  await pc.call("event submit --diagnostic read-only-probe --event-id e");
  await expect.poll(async () => (await pc.event("e")).state).toBe("completed");
  expect(herdr.prompts.map(({ text }) => text).join()).toContain("v28.2.0/bin/node");
});
