import type { HookedProgram } from "../../adapters/edit-guard/settings.js";
import { installedProgram } from "../../adapters/processes/own-program.js";
import type { DataOf } from "../../workspaces/contracts.js";
import { setGuard } from "../../workspaces/guard-settings.js";
import { plain } from "../shared/terminal.js";
import { respond } from "./answer.js";

const setter = (isInstalling: boolean) => (options: { json?: boolean }, named?: string) =>
  respond<DataOf<"hook">>("hook", options.json, ({ env }) => {
    // Use the full path, since an agent's PATH may have neither `fleet` nor Node.
    const fleet = installedProgram("fleet");
    const settings = setGuard(isInstalling ? fleet : undefined, named as HookedProgram | undefined, env);
    const lines = settings.map(({ program, path, changed, hooks_disabled }) => {
      if (!isInstalling) return changed ? `Removed the hook from ${path}.` : `${path} has no hook of fleet's.`;
      const trust = program === "codex" ? " Codex runs it only once you have trusted it, in its /hooks." : "";
      return `${changed ? "Added the hook to" : "The hook is already in"} ${path}.${trust}${hooks_disabled ? " It guards nothing while disableAllHooks is set there." : ""}`;
    });
    return { data: { settings }, text: () => plain(lines.join("\n")) };
  });

export const install = setter(true);
export const uninstall = setter(false);
