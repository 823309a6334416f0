import fs from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { readSystemdUnit } from "../../src/adapters/services/read-unit.js";
import { ROOT } from "../support/sandbox.js";

/** Puts the built package into a sandbox's folder, and gives the folder of its commands. */
export function installPackage(box, folder = "pkg") {
  for (const name of ["package.json", "dist/bin", "dist/lib"])
    fs.cpSync(join(ROOT, name), box.path(folder, name), { recursive: true });
  return box.path(folder, "dist/bin");
}

/** A Node that knows itself by this path, which a symbolic link would not do. */
export function installNode(box, path) {
  fs.mkdirSync(dirname(box.path(path)), { recursive: true });
  fs.copyFileSync(process.execPath, box.path(path), fs.constants.COPYFILE_FICLONE);
  return box.path(path);
}

export function link(box, target, path) {
  fs.mkdirSync(dirname(box.path(path)), { recursive: true });
  fs.rmSync(box.path(path), { force: true });
  fs.symlinkSync(box.path(target), box.path(path));
}

export const remove = (box, path) => fs.rmSync(box.path(path), { recursive: true });

/** Leaves a sandbox with only these folders and a few tools on PATH, so that it cannot find this machine's Node. */
export function isolatePath(box, ...folders) {
  for (const name of ["systemctl", "launchctl"])
    box.write(`tools/${name}`, `#!/bin/sh\necho "$*" >> "${box.path("calls")}"`, 0o755);
  for (const name of ["sh", "sleep", "env"])
    box.write(`tools/${name}`, `#!/bin/sh\nexec $(command -pv ${name}) "$@"`, 0o755);
  box.env.PATH = [...folders, "tools"].map((folder) => box.path(folder)).join(":");
}

/** Starts any program in a sandbox, until the test ends. */
export function start(box, [program, ...words], options = {}) {
  const settings = { cwd: box.dir, env: box.env, extendEnv: false, reject: false, input: "", ...options };
  const child = Object.assign(execa(program, words, settings), { seen: "" });
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (child.seen += chunk));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await child;
  });
  return child;
}

/** Starts a unit's command as systemd would. */
export function startUnit(box, text) {
  const { argv, env } = readSystemdUnit(text);
  return start(box, argv, { cwd: "/", env: { HOME: box.env.HOME, ...env } });
}
