import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { execSync } from "../exec.js";
import { canonicalPath } from "../workspaces.js";

// Node and the package often lie in folders that are named by a version, which an upgrade removes. So a command that is
// to run later goes through this shell script. While both paths exist, it only runs them.

/** Picks the last Node that is new enough, from PATH and the missing one's sibling versions, and adds its folder to PATH. */
const FIND_NODE = [
  'for each in "$(command -v node)" $nodes; do',
  'case $("$each" -v 2>/dev/null </dev/null) in v2[6-9].*|v[3-9]?.*) node=$each;; esac; done;',
  'case :$PATH: in *:"${node%/*}":*) ;; *) PATH=${node%/*}:$PATH;; esac;',
];

/** Other programs are called `fleet` too, so a command on PATH is taken only if it lies beside `herdbook`. */
const FIND_SCRIPT = [
  'name=${script##*/}; each=$(command -v herdbook) && each=${each%/*}/${name%.cjs} && [ -x "$each" ] && exec "$each" "$@";',
  'for each in $scripts; do [ -f "$each" ] && script=$each; done;',
];

// With IFS empty, an unquoted pattern is expanded and is not split at spaces.
const LAUNCHER = [
  "IFS= nodes=$1 scripts=$2 node=$3 script=$4; shift 4;",
  ...['if ! [ -x "$node" ]; then', ...FIND_NODE, "fi;"],
  ...['if ! [ -f "$script" ]; then', ...FIND_SCRIPT, "fi;"],
  'for each in "$node" "$script"; do [ -f "$each" ] ||',
  '{ echo "herdbook cannot run, since $each is gone. Install it again, and then run: herdbook doctor" >&2; exit 127; }; done;',
  'exec "$node" "$script" "$@"',
].join(" ");

/** A command that runs a script with this Node, or with whatever has taken the place of either. */
export function launchCommand(script: string, node = stableNode()): string[] {
  return ["/bin/sh", "-c", LAUNCHER, "herdbook", otherVersions(process.execPath), otherVersions(script), node, script];
}

/** A Node that can be run now, for a command that has to stay short. */
export function currentNode(): string {
  if (existsSync(process.execPath)) return stableNode();
  const script = ["IFS= nodes=$1 node=$2;", ...FIND_NODE, 'printf %s "$node"'].join(" ");
  const words = ["-c", script, "herdbook", otherVersions(process.execPath), process.execPath];
  return execSync("/bin/sh", words).stdout;
}

/** This Node by the name that PATH has for it. Homebrew keeps such a link pointing at its newest version. */
function stableNode(): string {
  const links = stableSearchPath(process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, "node"));
  return links.find((link) => existsSync(link) && canonicalPath(link) === process.execPath) ?? process.execPath;
}

/** fnm puts a link on PATH that lasts only as long as one shell. */
export function stableSearchPath(searchPath: string): string {
  return searchPath
    .split(delimiter)
    .map((folder) => (folder.includes("/fnm_multishells/") ? canonicalPath(folder) : folder))
    .join(delimiter);
}

/** A shell pattern for the same path under any version, such as `node/v*` for `node/v26.1.0`. Empty if it names none. */
function otherVersions(path: string): string {
  const literal = path.replace(/[*?[\]\\]/g, "?");
  const pattern = literal.replace(/(?<=[/@-]v?)\d+\.\d+\.\d+[^/]*(?=\/)/g, "*");
  return pattern === literal ? "" : pattern;
}
