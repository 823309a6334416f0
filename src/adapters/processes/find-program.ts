import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";

/** The first executable of this name in the absolute folders of a PATH. */
export function findProgram(name: string, searchPath = ""): string | undefined {
  return searchPath
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Why a shell in this folder could not run the program, if it could not. */
export function programFault(program: string, cwd: string, searchPath = "/usr/bin:/bin"): string | undefined {
  const folders = program.includes("/") ? [""] : searchPath.split(delimiter);
  if (folders.some((folder) => isExecutable(resolve(cwd, folder, program)))) return undefined;
  return `its program, ${program}, is not ${program.includes("/") ? "an executable file" : "on PATH"}`;
}
