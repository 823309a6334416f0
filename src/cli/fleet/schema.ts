import * as z from "zod/mini";
import { DATA, envelopeOf } from "../../workspaces/contracts.js";
import { Sources } from "../../workspaces/sources.js";
import { jsonLine, write } from "../shared/terminal.js";
import { EXIT_STATUS_OF, envelope, SCHEMA_VERSION } from "./answer.js";

export async function schema(options: { pretty?: boolean; json?: boolean }): Promise<void> {
  const commands = Object.entries(DATA).map(([name, data]) => [
    name,
    z.toJSONSchema(envelopeOf(data), { target: "draft-7" }),
  ]);
  const data = {
    schema_version: SCHEMA_VERSION,
    exit_codes: {
      0: "success, including empty results and a partial status",
      1: "a required source is unavailable, a doctor check failed, or something unexpected happened",
      2: "usage error",
      3: "occupied workspace or collision",
      4: "claim or release conflict",
    },
    // Every other error code exits 1.
    error_exit_codes: EXIT_STATUS_OF,
    commands: Object.fromEntries(commands),
  };
  await write(jsonLine(options.json ? envelope({ data }, new Sources()) : data, options.pretty ? 2 : undefined));
}
