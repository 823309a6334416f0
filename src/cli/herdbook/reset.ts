import { DanglingStateError } from "../../errors/fleet.js";
import { resetFleet } from "../../state/identity/reset.js";
import { confirm, note, oneLine, print, printJson } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import { type FleetOptions, findStore } from "./support/open.js";

export async function reset(options: FleetOptions & { yes?: boolean }): Promise<number> {
  if (!(await confirm("Start afresh? Disabled schedules will fire, and finished items can be done again.", options))) {
    note("Nothing was reset.");
    return 1;
  }
  let kept: string | undefined;
  try {
    kept = await resetFleet(await findStore(options, "reset"));
  } catch (error) {
    if (!(error instanceof DanglingStateError)) throw error;
    world.host.disk.remove(error.stateDir);
  }
  if (options.json) printJson({ success: true, kept: kept ?? null });
  else print(oneLine(`The fleet starts afresh.${kept ? ` Its old state is in ${kept}, which you may delete.` : ""}`));
  return 0;
}
