import { sameProgram } from "../../adapters/processes/own-program.js";
import { shellLine } from "../../adapters/shell.js";
import type { FileAccess } from "../program.js";

/**
 * Claude Code's settings for these files. A deny rule holds in every permission mode, and for any link that leads to the
 * path. `Read` rules also cover the search tools, and `Edit` rules cover every tool that writes.
 */
export function claudePermissions({ hidden, dotenvFile, metadataFile }: FileAccess) {
  return {
    permissions: { deny: hidden.flatMap(rulesFor), allow: metadataFile ? rulesFor(metadataFile) : [] },
    hooks: dotenvFile ? { PostToolUse: [tokenFilterFor(dotenvFile)] } : undefined,
  };
}

function tokenFilterFor(dotenvFile: string) {
  const command = shellLine([...sameProgram("token-filter"), dotenvFile]);
  return { matcher: "Bash", hooks: [{ type: "command" as const, command }] };
}

/** A rule has a gitignore pattern, which starts with two slashes where it is absolute. */
function rulesFor(path: string): string[] {
  const pattern = path.replace(/[\\*?[\]]| $/g, "\\$&");
  return ["Read", "Edit"].map((tool) => `${tool}(/${pattern})`);
}
