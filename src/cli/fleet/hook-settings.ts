import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { HOOKED_PROGRAMS, type HookedProgram, hookCommand, planHook } from "../../adapters/edit-guard/settings.js";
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
    // All are planned first, so that a fault in one file leaves every file as it was.
    const edits = programs.map((program) => ({
      program,
      ...planHook(program, isInstalling ? hookCommand(program, fleet) : undefined, env),
    }));
    const settings = edits.map(({ program, write, isDisabled }) => {
      write?.();
      return {
        program,
        path: HOOKED_PROGRAMS[program].file(env),
        changed: write !== undefined,
        hooks_disabled: isDisabled,
      };
    });
    const lines = settings.map(({ program, path, changed, hooks_disabled }) => {
      if (!isInstalling) return changed ? `Removed the hook from ${path}.` : `${path} has no hook of fleet's.`;
      const trust = program === "codex" ? " Codex runs it only once you have trusted it, in its /hooks." : "";
      return `${changed ? "Added the hook to" : "The hook is already in"} ${path}.${trust}${hooks_disabled ? " It guards nothing while disableAllHooks is set there." : ""}`;
    });
    return { data: { settings }, text: () => plain(lines.join("\n")) };
  });

export const install = setter(true);
export const uninstall = setter(false);
