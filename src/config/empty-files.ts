import { invalidConfig } from "../errors/config.js";
import type { LoadedFleet } from "./types.js";

// An editor empties a file before it writes it again. Loading it then would drop its agents' queued work.

export function emptyFilesOf({ sources }: LoadedFleet): string[] {
  return [...sources].flatMap(([file, text]) => (text.trim() === "" ? file : []));
}

/** Throws if a file is empty that was not before. */
export function refuseEmptiedFiles(loaded: LoadedFleet, before?: LoadedFleet): LoadedFleet {
  const wereEmpty = before ? emptyFilesOf(before) : [];
  const message = "is empty, as it is while an editor saves it. If it is to have no agents, write `agents: []`";
  const problems = emptyFilesOf(loaded).flatMap((file) =>
    wereEmpty.includes(file) ? [] : { file, path: "", message },
  );
  if (problems.length > 0) throw invalidConfig(problems, loaded.config.configPath);
  return loaded;
}
