import { LogStream } from "../../audit/logs/stream.js";
import { note, write } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import { type FleetOptions, knownAgent, openStore } from "./support/open.js";
import { logLines } from "./text/log-lines.js";

interface LogsOptions extends FleetOptions {
  follow?: boolean;
  job?: string;
  lines: number;
}

export async function logs(options: LogsOptions, agentName?: string): Promise<void> {
  const store = await openStore(options, "logs");
  const agent = await knownAgent(options, store, agentName);
  const log = new LogStream(store, { level: "info", agent, jobId: options.job, history: options.lines });
  // Nothing more will happen in a fixture.
  const follows = options.follow && !world.fixture;
  if (!follows && !options.json && log.past.length === 0) note("Nothing has been logged yet.");
  if (follows) process.once("SIGINT", () => log.feed.end("now"));
  for await (const entries of follows ? log.follow() : [log.past]) {
    if (!(await write(logLines(entries, options.json)))) return;
  }
}
