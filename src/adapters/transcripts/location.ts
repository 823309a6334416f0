import { join, resolve } from "node:path";
import { claudeHome } from "../../config/home.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Disk } from "../../store/disk.js";
import { realDirectory } from "../real-directory.js";

const LONGEST_FOLDER_NAME = 200;

export function isSessionId(value: unknown): value is string {
  return typeof value === "string" && /^[A-Za-z0-9-]{1,200}$/.test(value);
}

export function checkSessionId(sessionId: string): string {
  if (isSessionId(sessionId)) return sessionId;
  throw new InvalidArgumentError(`Invalid session id ${JSON.stringify(sessionId)}: use only letters, digits and -.`);
}

/** The folder in which Claude Code keeps the transcripts of a working directory. Others can share it. */
export function transcriptFolder(cwd: string, env: NodeJS.ProcessEnv): string {
  return resolve(cwd, claudeHome(env), "projects", folderName(realDirectory(cwd)));
}

export function transcriptPath(folder: string, sessionId: string): string {
  return join(folder, `${checkSessionId(sessionId)}.jsonl`);
}

/** A session can be resumed from any directory, and its transcript stays where it began. */
export function findTranscript(disk: Disk, folder: string, sessionId: string): string | undefined {
  const exists = (path: string) => bestEffort(() => disk.stat(path)) !== undefined;
  const expected = transcriptPath(folder, sessionId);
  if (exists(expected)) return expected;
  const projects = join(folder, "..");
  const folders = bestEffort(() => disk.list(projects)) ?? [];
  return folders.map((name) => transcriptPath(join(projects, name), sessionId)).find(exists);
}

function folderName(realPath: string): string {
  const name = realPath.replace(/[^A-Za-z0-9]/g, "-");
  if (name.length <= LONGEST_FOLDER_NAME) return name;
  let hash = 0;
  for (let index = 0; index < realPath.length; index++) hash = (Math.imul(hash, 31) + realPath.charCodeAt(index)) | 0;
  return `${name.slice(0, LONGEST_FOLDER_NAME)}-${Math.abs(hash).toString(36)}`;
}
