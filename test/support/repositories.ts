import { execFileSync } from "node:child_process";
import { renameSync } from "node:fs";
import { HERDBOOK, sandbox } from "./sandbox.js";

/** A sandbox whose fleet is in `project/`, apart from the home directory. Its commands run there unless told otherwise. */
export function project(config, { isRepository = true, env = {} } = {}) {
  const box = sandbox(undefined, { env });
  box.write("project/herdctl.yaml", config);
  const git = (words, cwd = "project") =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...words.split(" ")], {
      cwd: box.path(cwd),
      env: box.env,
      encoding: "utf8",
    });
  if (isRepository) for (const words of ["init -q", "add .", "commit -qm config"]) git(words);
  const cli = (args, folder = "project") => box.run(HERDBOOK, args, { cwd: box.path(folder) });
  return Object.assign(box, {
    git,
    cli,
    json: async (args, folder?) => JSON.parse((await cli(`${args} --json`, folder)).stdout),
    /** Follows links, as a backup does, if `follow` is set. */
    copy: (from, to, { follow = false } = {}) =>
      execFileSync("cp", [follow ? "-RLp" : "-a", box.path(from), box.path(to)]),
    move: (from, to) => renameSync(box.path(from), box.path(to)),
  });
}
