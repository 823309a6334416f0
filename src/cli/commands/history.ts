import { requireJob, take } from "../../fleet/jobs/history.js";
import { describeEvent } from "../../fleet/logs/describe.js";
import { fleetKey } from "../../projections/keys.js";
import { localTime, table } from "../format.js";
import { type FleetOptions, knownAgent, openStore } from "../open.js";
import { jsonLine, print, write } from "../terminal.js";

export async function history(
  options: FleetOptions & { job?: string; lines: number },
  agentName?: string,
): Promise<void> {
  const store = await openStore(options, "history");
  const agent = await knownAgent(options, store, agentName);
  store.ledger.read();
  const key =
    options.job === undefined ? fleetKey.agent(agent) : fleetKey.job(requireJob(store, options.job).start.jobId);
  const found = take(store.ledger.find(key), options.lines).reverse();
  if (options.json) {
    await write(found.map(({ event, commit: { seq, at, by } }) => jsonLine({ seq, at, by, ...event })).join(""));
    return;
  }
  const rows = found.map(({ event, commit }) => {
    const about = "agent" in event ? event.agent : undefined;
    return [commit.seq, localTime(commit.at), event.type, about, describeEvent(event)[1]];
  });
  print(rows.length > 0 ? table(["SEQ", "TIME", "EVENT", "AGENT", "DETAIL"], rows) : "Nothing has been recorded yet.");
}
