import { listSome } from "../../errors/list-some.js";
import { forgetWorker, listWorkers } from "../../operations/workers.js";
import { localTime, table } from "../shared/format.js";
import { oneLine, print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { readContext } from "./support/read-context.js";

export async function list(options: FleetOptions): Promise<void> {
  const { workers } = await listWorkers.callUnchecked(await readContext(options, "workers"), {});
  if (options.json) return printJson({ workers });
  const rows = workers.map(({ name, status, jobIds, slots, labels, host, version, since }) => [
    name,
    status,
    `${jobIds.length}/${slots}`,
    labels.join(",") || undefined,
    host,
    version,
    localTime(since),
  ]);
  print(
    rows.length > 0
      ? table(["WORKER", "STATUS", "JOBS", "LABELS", "HOST", "VERSION", "SINCE"], rows)
      : "No worker has joined. To start one: herdbook worker",
  );
}

export async function forget(options: FleetOptions, name: string): Promise<void> {
  const { withWriteContext } = await import("./support/write-context.js");
  const { jobIds } = await withWriteContext(options, "workers forget", (context) =>
    forgetWorker.call(context, { name }),
  );
  if (options.json) printJson({ forgotten: name, jobIds });
  else
    print(
      oneLine(`Forgot ${name}.${jobIds.length > 0 ? ` These jobs have failed with it: ${listSome(jobIds)}.` : ""}`),
    );
}
