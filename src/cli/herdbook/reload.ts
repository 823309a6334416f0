import { describeChange } from "../../audit/logs/describe.js";
import { refuseEmptiedFiles } from "../../config/empty-files.js";
import { FleetManagerError } from "../../errors/base.js";
import { ConfigurationError } from "../../errors/config.js";
import { reloadRunningFleet } from "../../supervisor/reload-request.js";
import { oneLine, print, printJson } from "../shared/terminal.js";
import { type FleetOptions, loadConfig, openStore } from "./support/open.js";

export async function reload(options: FleetOptions): Promise<void> {
  const store = await openStore(options, "reload");
  const answer = await reloadRunningFleet(store);
  if (!answer) {
    throw new FleetManagerError("The fleet is not running. `herdbook start` reads the config anew.", {
      code: "INVALID_STATE",
    });
  }
  if (answer.type === "fleet.reload_refused") {
    // The ledger has only the places of the faults. Loading the same files here gives their messages.
    const cause = await loadConfig({ config: store.ledger.read().config?.configPath }, store)
      .then(refuseEmptiedFiles)
      .catch((error: Error) => error);
    const here = `The config loads here, but not in the supervisor's environment: see its log for ${answer.places.join(", ")}.`;
    const validationErrors = cause instanceof ConfigurationError ? cause.validationErrors : [];
    throw new ConfigurationError(`The fleet keeps its old config. ${cause instanceof Error ? cause.message : here}`, {
      validationErrors,
    });
  }
  const { changes } = answer;
  if (options.json) return printJson({ success: true, changes });
  print(
    `Reloaded.${changes.map((change) => `\n  ${oneLine(describeChange(change))}`).join("") || " Nothing has changed."}`,
  );
}
