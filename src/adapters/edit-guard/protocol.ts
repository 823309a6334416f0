import { asObject, asText, parseObject } from "../json-lines.js";

// Claude Code and Codex share the PreToolUse protocol. Silence lets a tool run, and leaves its usual permission check.

const EDIT_TOOLS = new Set(["Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch"]);
const PATCH_HEADER = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$/gm;

/** The files that a tool call would write, relative to `cwd`. An edit whose files cannot be told counts as one of `cwd`. */
export function writesOf(input: string): { cwd: string; paths: string[] } {
  const call = parseObject(input);
  if (!call) throw new Error("its input is not a JSON object");
  const cwd = asText(call.cwd) ?? ".";
  if ((call.hook_event_name ?? "PreToolUse") !== "PreToolUse") return { cwd, paths: [] };
  const given = asObject(call.tool_input) ?? { input: call.tool_input };
  const isEdit = EDIT_TOOLS.has(String(call.tool_name ?? "Edit"));
  const file = isEdit && (asText(given.file_path) ?? asText(given.notebook_path));
  if (file) return { cwd, paths: [file] };
  // Codex also applies a patch that is given to `apply_patch` in a shell command.
  const texts = Object.values(given)
    .flat()
    .flatMap((value) => asText(value) ?? []);
  const patches = isEdit ? texts : texts.filter((text) => text.includes("apply_patch"));
  const paths = patches.flatMap((patch) => Array.from(patch.matchAll(PATCH_HEADER), ([, path = ""]) => path));
  return { cwd, paths: isEdit && paths.length === 0 ? ["."] : paths };
}

/** Both programs read this only on exit status 0, and let the tool run on most others. */
export function denial(reason: string): object {
  return {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
  };
}
