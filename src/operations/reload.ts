import { refuseEmptiedFiles } from "../config/empty-files.js";
import { FleetManagerError } from "../errors/base.js";
import { ConfigurationError } from "../errors/config.js";
import type { FleetStore } from "../state/fleet-store.js";
import { reloadRunningFleet } from "../supervisor/reload-request.js";
import { writeOperation } from "./operation.js";

export const reloadFleet = writeOperation({
  description: "Make the running fleet read its config again, and list what changed. Running jobs keep their settings",
  input: () => ({}),
  async run({ store }) {
    const answer = await reloadRunningFleet(store);
    if (!answer) {
      throw new FleetManagerError("The fleet is not running. `herdbook start` reads the config anew.", {
        code: "INVALID_STATE",
      });
    }
    if (answer.type === "fleet.reload_refused") throw await explainRefusal(store, answer.places);
    return { changes: answer.changes };
  },
});

/** The ledger records only where the config errors are. Loading the same files here gives their messages. */
async function explainRefusal(store: FleetStore, places: string[]): Promise<ConfigurationError> {
  const { loadFleet } = await import("../config/load.js");
  const cause = await loadFleet(store.ledger.read().config?.configPath)
    .then(refuseEmptiedFiles)
    .catch((error: Error) => error);
  const here = `The config loads here, but not in the supervisor's environment: see its log for ${places.join(", ")}.`;
  return new ConfigurationError(`The fleet keeps its old config. ${cause instanceof Error ? cause.message : here}`, {
    validationErrors: cause instanceof ConfigurationError ? cause.validationErrors : [],
  });
}
