import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { parseExactObject } from "../../adapters/exact-json.js";
import { asText } from "../../adapters/json-lines.js";
import { RUN_VARIABLE } from "../../adapters/processes/process-table.js";
import { RunFolder } from "../../adapters/processes/run-folder.js";
import type { Exit } from "../../commands/runs.js";
import type { Environment } from "../../config/home.js";
import { RunStartError } from "../../errors/runs.js";
import { ServiceError } from "../../errors/work.js";
import { isoTime } from "../../events/commit.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import type { WorkItem } from "../../jobs/work-items.js";
import { withWorkItems } from "../../jobs/work-items.js";
import { countdown } from "../../runs/countdown.js";
import { Run } from "../../runs/run.js";
import { awaitRun, startRun } from "../../runs/runner.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { readJsonFile, writeJsonFile } from "../../store/json-file.js";

const LARGEST_LIST_BYTES = 64 * 1024 * 1024;
const LARGEST_ITEM_BYTES = 512 * 1024;
/** A line this short is under that limit however it is indented and escaped, and need not be measured. */
const SHORT_LINE = 500;
const GRACE_MS = 1000;

const RUN_ID = /^source-[0-9a-f]{12}$/;

/** The process that wants the list (`asker`), and the command's wrapper. */
type Owner = Record<"asker" | "wrapper", ProcessIdentity>;

export interface Listing {
  argv: string[];
  cwd: string;
  env: Environment;
  /** Names the file that keeps the stderr of its last failure. */
  name: string;
  timeoutMs: number;
  signal: AbortSignal;
}

/** The items that a command prints, one JSON object a line. Any invalid line fails the whole list. */
export async function itemsOfCommand(store: FleetStore, listing: Listing): Promise<WorkItem[]> {
  const { disk } = store.host;
  const runId = `source-${randomUUID().slice(-12)}`;
  const folder = new RunFolder(disk, join(store.stateDir, "sources", runId));
  await stopOrphans(store);
  disk.makeDirectory(folder.path);
  try {
    const exit = await runToEnd(store, listing, runId, folder);
    if (exit?.ran && exit.code === 0 && !folder.isOutputCut)
      return parseItems(new TextDecoder().decode(disk.readFile(folder.stdout)));
    const kept = join(store.stateDir, "sources", `${listing.name}.stderr`);
    disk.rename(folder.stderr, kept);
    const failure = exit?.ran && exit.code ? `exited with status ${exit.code}` : "was cut short";
    throw new ServiceError(`its command ${failure}, and its stderr is in ${kept}`);
  } finally {
    disk.remove(folder.path);
  }
}

async function runToEnd(
  { host }: FleetStore,
  { argv, cwd, env, timeoutMs, signal }: Listing,
  runId: string,
  folder: RunFolder,
): Promise<Exit | undefined> {
  const files = { folder, stdin: "", relayOutput: true };
  const record = async (wrapper: ProcessIdentity) => {
    const owner: Owner = { asker: host.processes.self, wrapper };
    writeJsonFile(host.disk, folder.input("owner"), owner);
    return owner;
  };
  const request = { argv, cwd, env: { ...env, [RUN_VARIABLE]: runId, PWD: cwd }, files };
  const started = await startRun(host, request, { record }).catch((error): never => {
    throw new ServiceError((error instanceof RunStartError ? error : RunStartError.from(error)).message);
  });
  const { exit, stoppedFor } = await awaitRun(host, new Run(host, runId, started.process, folder), {
    timeLeftMs: countdown(host.clock, isoTime(host.clock.now()), timeoutMs),
    maxOutputBytes: LARGEST_LIST_BYTES,
    graceMs: GRACE_MS,
    signal,
    exited: started.exited,
  });
  if (folder.outputBytes >= LARGEST_LIST_BYTES) throw new ServiceError("its command printed over 64 MB");
  if (stoppedFor) throw new ServiceError("its command did not end in time");
  return exit;
}

/** Stops each command whose caller died, since nothing else enforces its timeout. */
async function stopOrphans({ host, stateDir }: FleetStore): Promise<void> {
  for (const runId of host.disk.list(join(stateDir, "sources")).filter((name) => RUN_ID.test(name))) {
    const folder = new RunFolder(host.disk, join(stateDir, "sources", runId));
    const owner = readJsonFile<Owner>(host.disk, folder.input("owner"))?.value;
    if (!owner || host.processes.liveness(owner.asker) !== "dead") continue;
    await new Run(host, runId, owner.wrapper, folder).terminate(() => GRACE_MS);
    host.disk.remove(folder.path);
  }
}

function parseItems(text: string): WorkItem[] {
  return text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    const item = parseExactObject(line);
    const fault = (what: string) => new ServiceError(`line ${index + 1} of its command's output ${what}`);
    if (!item && /^\s*\{.*\},?\s*$/.test(line))
      throw fault("is not valid JSON, which allows no NaN, Infinity, single quotes or trailing comma");
    if (!item) throw fault("is not a JSON object. Print one item a line, as `jq -c '.[]'` does");
    const id = Number.isSafeInteger(item.id) ? String(item.id) : asText(item.id);
    if (!id?.trim()) throw fault('has no "id" that is text or a whole number');
    if (line.length > SHORT_LINE && Buffer.byteLength(withWorkItems("", [item as never]) ?? "") > LARGEST_ITEM_BYTES)
      throw fault("is an item of over 512 KB");
    return { ...item, id } as WorkItem;
  });
}
