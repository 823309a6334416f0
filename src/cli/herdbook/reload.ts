import { describeChange } from "../../audit/logs/describe.js";
import { reloadFleet } from "../../operations/reload.js";
import { oneLine, print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { withWriteContext } from "./support/write-context.js";

export async function reload(options: FleetOptions): Promise<void> {
  const { changes } = await withWriteContext(options, "reload", (context) => reloadFleet.call(context, {}));
  if (options.json) return printJson({ success: true, changes });
  print(
    `Reloaded.${changes.map((change) => `\n  ${oneLine(describeChange(change))}`).join("") || " Nothing has changed."}`,
  );
}
