import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { HOOKED_PROGRAMS, type HookedProgram, hookCommand, setHook } from "../../adapters/hooks/settings.js";
import type { DataOf } from "../../occupancy/contracts.js";
import { plain } from "../terminal.js";
import { respond } from "./answer.js";

const setter = (isInstalling: boolean) => (options: { json?: boolean }, named?: string) =>
  respond<DataOf<"hook">>("hook", options.json, ({ env }) => {
    const inUse = (["claude", "codex"] as const).filter((program) =>
      existsSync(dirname(HOOKED_PROGRAMS[program].file(env))),
    );
    const programs = named ? [named as HookedProgram] : inUse.length > 0 ? inUse : ["claude" as const];
    // By their paths, since an agent's PATH may have neither.
    const fleet = [process.execPath, realpathSync(process.argv[1] ?? "")];
    const settings = programs.map((program) => {
      const changed = setHook(program, isInstalling ? hookCommand(program, fleet) : undefined, env);
      return { program, path: HOOKED_PROGRAMS[program].file(env), changed };
    });
    const lines = settings.map(({ program, path, changed }) => {
      if (!isInstalling) return changed ? `Removed the hook from ${path}.` : `${path} has no hook of fleet's.`;
      const trust = program === "codex" ? " Codex runs it only once you have trusted it, in its /hooks." : "";
      return `${changed ? "Added the hook to" : "The hook is already in"} ${path}.${trust}`;
    });
    return { data: { settings }, text: () => plain(lines.join("\n")) };
  });

export const install = setter(true);
export const uninstall = setter(false);
