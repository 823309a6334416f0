import { existsSync } from "node:fs";
import { join } from "node:path";
import { copiedScript } from "../program/build-copy.js";
import { currentNode, launchCommand } from "../program/launcher.js";
import type { Entry } from "../program/pack.js";
import { runningBuild } from "../program/running-build.js";

const installedScript = (entry: Entry) => join(runningBuild().folder, `${entry}.cjs`);

/** For a service or a hook's settings: it runs whichever build is installed by then. */
export function installedProgram(entry: Entry): string[] {
  return launchCommand(installedScript(entry));
}

/** For a process that continues this one's work: it runs the same build. */
export function sameProgram(entry: Entry): string[] {
  return launchCommand(copiedScript(entry) ?? installedScript(entry));
}

/** For a command that is run soon: absolute paths, with no launcher script. */
export function currentProgram(entry: Entry): [node: string, script: string] {
  const installed = installedScript(entry);
  return [currentNode(), existsSync(installed) ? installed : (copiedScript(entry) ?? installed)];
}

export const herdbookProgram = () => currentProgram("herdbook");
