import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { HOOKED_PROGRAMS, type HookedProgram, hookCommand, planHook } from "../adapters/edit-guard/settings.js";

/**
 * Makes `fleet`, a command line, the pre-edit hook of an agent program, or with none takes the hook out.
 * Unless one program is named, that is done for each that has a settings folder.
 */
export function setGuard(fleet: string[] | undefined, named: HookedProgram | undefined, env: NodeJS.ProcessEnv) {
  const inUse = (["claude", "codex"] as const).filter((program) =>
    existsSync(dirname(HOOKED_PROGRAMS[program].file(env))),
  );
  const programs = named ? [named] : inUse.length > 0 ? inUse : ["claude" as const];
  // All are planned first, so that a fault in one file leaves every file as it was.
  const edits = programs.map((program) => ({
    program,
    ...planHook(program, fleet && hookCommand(program, fleet), env),
  }));
  return edits.map(({ program, write, isDisabled }) => {
    write?.();
    return {
      program,
      path: HOOKED_PROGRAMS[program].file(env),
      changed: write !== undefined,
      hooks_disabled: isDisabled,
    };
  });
}
