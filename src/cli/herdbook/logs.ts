import { openLog } from "../../operations/logs.js";
import { note, write } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import type { FleetOptions } from "./support/open.js";
import { readContext } from "./support/read-context.js";
import { logLines } from "./text/log-lines.js";

interface LogsOptions extends FleetOptions {
  follow?: boolean;
  job?: string;
  lines: number;
}

export async function logs(options: LogsOptions, agent?: string): Promise<void> {
  const context = await readContext(options, "logs");
  const log = await openLog(context, { level: "info", agent, jobId: options.job, history: options.lines });
  // Nothing more will happen in a fixture.
  const follows = options.follow && !world.fixture;
  if (!follows && !options.json && log.past.length === 0) note("Nothing has been logged yet.");
  if (follows) process.once("SIGINT", () => log.feed.end("now"));
  for await (const entries of follows ? log.follow() : [log.past]) {
    if (!(await write(logLines(entries, options.json)))) return;
  }
}
