import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { claudeHome, codexHome } from "../../config/home.js";
import { FleetManagerError } from "../../errors/base.js";
import { asObject, asObjects, parseObject } from "../json-lines.js";
import { shellLine } from "../shell.js";
import { canonicalPath } from "../workspaces.js";
import { withItem, without } from "./json-text.js";

export const HOOKED_PROGRAMS = {
  claude: {
    file: (env: NodeJS.ProcessEnv) => join(claudeHome(env), "settings.json"),
    matcher: "Edit|Write|MultiEdit|NotebookEdit",
  },
  codex: { file: (env: NodeJS.ProcessEnv) => join(codexHome(env), "hooks.json"), matcher: "apply_patch|Bash" },
};
export type HookedProgram = keyof typeof HOOKED_PROGRAMS;

const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
const GROUPS = ["hooks", "PreToolUse"];

/** If it cannot be run, both programs report that and let the edit through, so removing herdbook blocks no session. */
export function hookCommand(program: HookedProgram, fleet: string[]): string {
  return shellLine([...fleet, "hook", program]);
}

/** The commands of the guard in a program's settings. None if the settings cannot be read as such. */
export function installedHooks(text: string): string[] {
  return asObjects(asObject(parseObject(text.replace(/^\ufeff/, ""))?.hooks)?.PreToolUse)
    .flatMap((group) => asObjects(group.hooks))
    .filter(isOurs)
    .map(({ command }) => String(command));
}

export interface HookEdit {
  /** The user has switched every hook off. */
  isDisabled: boolean;
  /** Absent if the settings are already as asked. */
  write?(): void;
}

/** The edit that installs this guard in the user's settings, or removes it if there is no command. No other byte changes. */
export function planHook(program: HookedProgram, command: string | undefined, env: NodeJS.ProcessEnv): HookEdit {
  const { file, matcher } = HOOKED_PROGRAMS[program];
  // Settings are often a link into a dotfiles repository.
  const path = canonicalPath(resolve(file(env)));
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  // One character for each byte, so that nothing is decoded and nothing can be lost.
  const original = stats ? fs.readFileSync(path, "latin1") : "";
  const mark = BYTE_ORDER_MARK.exec(original)?.[0] ?? "";
  const before = original.slice(mark.length).trim() ? original.slice(mark.length) : "{}\n";
  const wanted = command && Buffer.from(command).toString("latin1");

  const ours = groupsIn(before, path).flatMap((group) =>
    asObjects(group.hooks)
      .filter(isOurs)
      .map((hook) => `${group.matcher} ${hook.command}`),
  );
  const isDisabled = parseObject(before)?.disableAllHooks === true;
  if (ours.join() === (wanted ? `${matcher} ${wanted}` : "")) return { isDisabled };
  if (stats && !(stats.mode & 0o200)) throw new FleetManagerError(`${path} is read-only, so it was left as it is.`);
  const cleared = withoutOurs(before, path);
  const text = wanted
    ? withItem(cleared, GROUPS, { matcher, hooks: [{ type: "command", command: wanted, timeout: 30 }] })
    : cleared;
  return { isDisabled, write: () => replace(path, Buffer.from(mark + text, "latin1"), stats) };
}

function replace(path: string, content: Buffer, old: fs.Stats | undefined): void {
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}.tmp`;
  try {
    fs.writeFileSync(draft, content, { mode: 0o600, flush: true });
    if (old) fs.chmodSync(draft, old.mode);
    // Replacing the file would lose its hard links or its owner. Writing the draft has shown that there is room.
    if (old && (old.nlink > 1 || old.uid !== process.getuid?.())) fs.writeFileSync(path, content, { flush: true });
    else fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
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
  return withoutOurs(without(text, whole.slice(0, depth)), path);
}

function groupsIn(text: string, path: string) {
  const settings = parseObject(text);
  const groups = settings && asObject(settings.hooks ?? {}) && (asObject(settings.hooks)?.PreToolUse ?? []);
  if (Array.isArray(groups)) return groups.map((group) => asObject(group) ?? {});
  throw new FleetManagerError(`${path} is not valid JSON with a list at hooks.PreToolUse, so it was left as it is.`);
}

/** The guard alone, as installed or as typed by hand. A command of the user's that also calls it is theirs. */
function isOurs({ command }: Record<string, unknown>): boolean {
  // Version 0.1.0 added a denial for when the guard could not be run.
  const call = String(command).replace(/ \|\| \{ echo 'The edit guard .*$/, "");
  return /\bfleet(?:\.cjs)?'? hook (?:claude|codex)$/.test(call) && !/[;&|]/.test(call.replace(/\\.|'[^']*'/g, ""));
}
