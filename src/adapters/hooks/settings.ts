import fs from "node:fs";
import { dirname, join } from "node:path";
import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { FleetManagerError } from "../../errors/base.js";
import { codexHome } from "../agents/codex-rollouts.js";
import { asObject, asObjects, parseObject } from "../json-lines.js";
import { shellLine } from "../shell.js";
import { claudeHome } from "../transcripts/location.js";

export const HOOKED_PROGRAMS = {
  claude: {
    file: (env: NodeJS.ProcessEnv) => join(claudeHome(env), "settings.json"),
    matcher: "Edit|Write|MultiEdit|NotebookEdit",
  },
  codex: { file: (env: NodeJS.ProcessEnv) => join(codexHome(env), "hooks.json"), matcher: "apply_patch|Bash" },
};
export type HookedProgram = keyof typeof HOOKED_PROGRAMS;

const OURS = /\bfleet(?:\.cjs)?'? hook (?:claude|codex)\b/;
const GROUPS = ["hooks", "PreToolUse"];

/** Both programs let an edit through if its hook cannot be run, so the command turns that into a denial. */
export function hookCommand(program: HookedProgram, fleet: string[]): string {
  const remedy = "The edit guard could not run. Run fleet hook install again, or remove this hook from the settings.";
  return `${shellLine(fleet)} hook ${program} || { echo '${remedy}' >&2; exit 2; }`;
}

/** Makes the user's settings hold this guard, or with no command none. All else keeps its place. True if they changed. */
export function setHook(program: HookedProgram, command: string | undefined, env: NodeJS.ProcessEnv): boolean {
  const { file, matcher } = HOOKED_PROGRAMS[program];
  // Settings are often a link into a dotfiles repository.
  const path = fs.existsSync(file(env)) ? fs.realpathSync(file(env)) : file(env);
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  const original = stats ? fs.readFileSync(path, "utf8") : "";
  const mark = original.startsWith("\ufeff") ? "\ufeff" : "";
  const before = original.trim() ? original.slice(mark.length) : "{}\n";
  const ours = groupsIn(before, path)
    .flatMap(({ hooks }) => asObjects(hooks))
    .filter(isOurs);
  if (command ? ours.length === 1 && ours[0]?.command === command : ours.length === 0) return false;

  let text = withoutOurs(before, path);
  if (command) text = edit(text, [...GROUPS, -1], { matcher, hooks: [{ type: "command", command, timeout: 30 }] });
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}.tmp`;
  fs.writeFileSync(draft, mark + text, { mode: 0o600, flush: true });
  if (stats) fs.chmodSync(draft, stats.mode);
  fs.renameSync(draft, path);
  return true;
}

function withoutOurs(text: string, path: string): string {
  const groups = groupsIn(text, path);
  const index = groups.findIndex(({ hooks }) => asObjects(hooks).some(isOurs));
  if (index < 0) return text;
  const handlers = asObjects(groups[index]?.hooks);
  const events = Object.keys(asObject(parseObject(text)?.hooks) ?? {});
  // The smallest part that holds nothing else.
  const whole = [...GROUPS, index, "hooks", handlers.findIndex(isOurs)];
  const depth = handlers.length > 1 ? 5 : groups.length > 1 ? 3 : events.length > 1 ? 2 : 1;
  return withoutOurs(edit(text, whole.slice(0, depth), undefined), path);
}

function groupsIn(text: string, path: string) {
  const settings = parseObject(text);
  const groups = settings && asObject(settings.hooks ?? {}) && (asObject(settings.hooks)?.PreToolUse ?? []);
  if (Array.isArray(groups)) return groups.map((group) => asObject(group) ?? {});
  throw new FleetManagerError(`${path} is not valid JSON with a list at hooks.PreToolUse, so it was left as it is.`);
}

function isOurs({ command }: Record<string, unknown>): boolean {
  return OURS.test(String(command));
}

function edit(text: string, path: JSONPath, value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  return applyEdits(text, modify(text, path, value, { formattingOptions }));
}
