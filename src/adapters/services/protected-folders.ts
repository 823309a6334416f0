import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { homeOf } from "../../config/home.js";
import { FleetManagerError } from "../../errors/base.js";
import type { Disk } from "../../store/disk.js";
import { currentNode } from "../program/launcher.js";
import { canonicalPath } from "../workspaces.js";
import { repeatUntil, runAll } from "./commands.js";
import { bootOut, reload } from "./launchd.js";
import { launchdAgent } from "./units.js";

// macOS lets a program into some folders only with the user's consent. A terminal's consent does not pass to a launchd
// agent, which is then refused, or waits for a dialog that nobody is there to answer.

/** iCloud Drive is `Mobile Documents`, and other cloud drives are in `CloudStorage`. */
const IN_HOME = ["Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage"];
/** Removable and network volumes. */
const VOLUME = /^\/Volumes\/[^/]+/;
const CONSENT_MS = 120_000;

const PROBE = `const fs = require("fs"), [answer, ...folders] = process.argv.slice(1);
const isDenied = (folder) => { try { fs.readdirSync(folder); } catch (error) { return error.code === "EPERM"; } };
fs.writeFileSync(answer + ".tmp", JSON.stringify(folders.filter(isDenied)));
fs.renameSync(answer + ".tmp", answer);`;

/** The protected folders that these paths lie in. Anything but an absolute path is ignored. */
export function protectedFoldersOf(paths: string[], env: NodeJS.ProcessEnv): string[] {
  const home = canonicalPath(homeOf(env));
  const inHome = IN_HOME.map((name) => join(home, name));
  const folders = paths
    .filter(isAbsolute)
    .map(canonicalPath)
    .flatMap((path) => inHome.find((folder) => `${path}/`.startsWith(`${folder}/`)) ?? VOLUME.exec(path)?.[0] ?? []);
  return [...new Set(folders)];
}

/** Has launchd run Node once to read the folders, so that macOS asks for consent now, while the user is here. */
export function requireAccess(disk: Disk, folders: string[], env: NodeJS.ProcessEnv): void {
  if (folders.length === 0) return;
  const scratch = mkdtempSync(join(tmpdir(), "herdbook-"));
  const [file, answer, node] = [join(scratch, "probe.plist"), join(scratch, "answer"), currentNode()];
  const probe = {
    name: "access-check",
    description: "Reads the folders that a service needs",
    argv: [node, "-e", PROBE, answer, ...folders],
    env: {},
    logFile: "/dev/null",
    mayStop: true,
  };
  try {
    disk.writeFile(file, launchdAgent(probe, probe.description));
    runAll(reload(probe, file), env, "Nothing was installed, since");
    const found = repeatUntil(() => disk.readFile(answer), Boolean, CONSENT_MS);
    const denied: string[] = found ? JSON.parse(found.toString()) : folders;
    if (denied.length === 0) return;
    throw new FleetManagerError(
      `Nothing was installed, since macOS has not let a service into ${denied.join(", ")}. ` +
        `Allow ${canonicalPath(node)} in System Settings > Privacy & Security, under Files & Folders or Full Disk Access, ` +
        "or move the files to another folder. Then run this command again.",
    );
  } finally {
    runAll([bootOut(probe)], env, "");
    disk.remove(scratch);
  }
}
