import type { Command } from "commander";
import { listWorkers } from "../../../cluster/roster.js";
import { pageOfJobs } from "../../../jobs/queries.js";
import type { FleetOptions } from "./open.js";
import { findStore } from "./open.js";
import { currentOutline } from "./outline.js";

const MOST_JOBS = 30;

/** Names for shell completion. Each is safe to put on a command line unquoted. */
export async function namesFor(command: Command, name: string, options: FleetOptions): Promise<string[]> {
  const store = await findStore(options, "completion");
  const agents = async () => [...(await currentOutline(options, store, { isQuiet: true })).agents];
  const kind = name === "id" || name === "name" ? `${command.parent?.name()} ${command.name()}` : name;
  let names: string[] = [];
  if (["agent", "agent info"].includes(kind) && command.parent?.name() !== "schedules")
    names = (await agents()).map(([agent]) => agent);
  else if (kind === "workers forget") names = listWorkers(store).map((worker) => worker.name);
  else if (command.parent?.name() === "schedules")
    names = (await agents()).flatMap(([agent, { schedules }]) =>
      schedules.map((schedule) => `${agent}/${schedule.name}`),
    );
  else if (/^(?:job|before|herdbook (?:job|fork|cancel|why))$/.test(kind)) {
    const status = kind.endsWith("cancel") ? "running" : undefined;
    names = (await pageOfJobs(store, { status, limit: MOST_JOBS })).jobs.map(({ start }) => start.jobId);
  }
  return names.filter((each) => /^[\w./-]+$/.test(each));
}
