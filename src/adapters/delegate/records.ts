import { isAbsolute, join } from "node:path";
import { toError } from "../../errors/base.js";
import { isoTime } from "../../events/commit.js";
import type { Lane } from "../../projections/actors.js";
import type { WorkflowRecord } from "../../projections/workflows.js";
import type { Census } from "../detection/census.js";
import type { Host } from "../host.js";
import { asNumber, asObject, asObjects, asText, type Json, parseObject } from "../json-lines.js";
import { locate } from "../workspaces.js";

/** A process that started this long after the run is another one that has reused its pid. */
const PID_REUSE_MARGIN_MS = 60_000;
const FINAL = new Set(["succeeded", "failed", "cancelled"]);

/** Reads the run and workflow records of the `delegate` program. It passes on only the fields that it names. */
export class DelegateRecords {
  readonly lanes: Lane[] = [];
  readonly workflows: WorkflowRecord[] = [];
  /** Records that could not be read. The rest still count. */
  readonly faults: string[] = [];

  constructor(
    private readonly host: Host,
    private readonly census: Census | undefined,
  ) {}

  /** Each workspace keeps its own records. delegate's list of workspaces may lack some, so `others` are read too. */
  read(home: string, others: string[]): this {
    const roster = asObjects(this.#json(join(home, ".delegate/registries.json"))?.workspaces).map(({ path }) => path);
    const supervisors = asObject(this.#json(join(home, ".delegate/active-supervisors.json"))?.supervisors) ?? {};
    const listed = [...roster, ...Object.values(supervisors).map((entry) => asObject(entry)?.workspace)];
    const seen = new Set<string>();
    for (const directory of new Set([...listed, ...others])) {
      if (typeof directory !== "string" || !isAbsolute(directory)) continue;
      this.#attempt(directory, () => {
        const id = this.host.disk.stat(join(directory, ".delegate"))?.id;
        if (!id || seen.has(id)) return;
        seen.add(id);
        this.#each(directory, "runs", /^del_/, (folder, runId) => this.#readRun(directory, folder, runId));
        this.#each(directory, "workflows", /^wf_[^.]+$/, (folder, workflowId) =>
          this.#readWorkflow(directory, folder, workflowId),
        );
      });
    }
    return this;
  }

  #each(directory: string, kind: string, name: RegExp, read: (folder: string, id: string) => void): void {
    const parent = join(directory, ".delegate", kind);
    for (const id of this.host.disk.list(parent).filter((entry) => name.test(entry))) {
      this.#attempt(join(parent, id), () => read(join(parent, id), id));
    }
  }

  #readRun(directory: string, folder: string, id: string): void {
    const state = this.#json(join(folder, "state.json"));
    if (state?.status !== "running" || FINAL.has(String(this.#json(join(folder, "finalize-wal.json"))?.status))) return;
    const manifest = this.#json(join(folder, "manifest.json")) ?? {};
    const pid = asNumber(state.pid) ?? asNumber(manifest.pid);
    const { processes } = this.host;
    const process = pid && this.census?.commandOf(pid) && processes.identify(pid);
    const lateMs = pid ? (processes.startedAtMs(pid) ?? 0) - Date.parse(asText(manifest.startedAt) ?? "") : 0;
    if (!process || lateMs > PID_REUSE_MARGIN_MS) return;
    const { workspace } = locate(asText(manifest.executionCwd) ?? asText(manifest.cwd) ?? ".", directory);
    this.lanes.push({
      kind: "delegate",
      id,
      process,
      workspace,
      party: asText(manifest.group) || undefined,
      isReadOnly: manifest.mode === "safe",
    });
  }

  #readWorkflow(directory: string, folder: string, id: string): void {
    const { disk, processes } = this.host;
    const file = join(folder, "status.json");
    const record = this.#json(file) ?? {};
    const pid = asNumber(record.supervisorPid);
    const argv = (pid && this.census?.commandOf(pid)) || [];
    const isSupervisor = argv.some(
      (word, at) => word === "workflow" && argv[at + 1] === "_supervise" && argv[at + 2] === id,
    );
    const process = pid && isSupervisor ? processes.identify(pid) : undefined;
    const { workspace } = locate(directory);
    const updatedAt = isoTime(
      Date.parse(asText(record.updatedAt) ?? "") || ((disk.stat(file) ?? disk.stat(folder))?.modifiedMs ?? 0),
    );
    const status = asText(record.status);
    this.workflows.push({
      id,
      source: "delegate",
      workspace,
      status,
      updatedAt,
      supervisorPid: process?.pid,
      isUnseen: !this.census,
    });
    if (process) this.lanes.push({ kind: "workflow", id, process, workspace, party: id });
  }

  #json(path: string): Json | undefined {
    return this.#attempt(path, () => {
      const bytes = this.host.disk.readFile(path);
      const record = bytes && parseObject(bytes.toString());
      if (bytes && !record) throw new Error("not a JSON object");
      return record;
    });
  }

  #attempt<Result>(path: string, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      this.faults.push(`${path}: ${toError(error).message}`);
      return undefined;
    }
  }
}
