import { LogStream } from "../../fleet/logs/stream.js";
import { logLines } from "../log-lines.js";
import { type FleetOptions, knownAgent, openStore } from "../open.js";
import { exitWhenReaderIsGone } from "../reader-gone.js";
import { note, write } from "../terminal.js";
import { world } from "../world.js";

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
  if (follows) {
    process.once("SIGINT", () => log.feed.end("now"));
    exitWhenReaderIsGone();
  }
  for await (const entries of follows ? log.follow() : [log.past]) {
    if (!(await write(logLines(entries, options.json)))) return;
  }
}
