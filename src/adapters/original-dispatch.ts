import { hash } from "node:crypto";
import { join } from "node:path";
import { DispatchError } from "../errors/dispatch.js";
import { isoTime } from "../events/commit.js";
import type { DispatchEventOf, JsonObject, Outcome, Payload } from "../events/dispatch.js";
import type { Disk } from "../store/disk.js";
import { asNumber, asObject, asText, type Json, parseObject } from "./json-lines.js";

// Reads what the original herdr-dispatch stored, and never writes to it. No nonce leaves this file.

export interface OriginalPaths {
  store: string;
  claims: string;
}

type Imported = DispatchEventOf<"task.imported">;

/** Oldest first. A claim whose event the store has lost counts as an event, since its handler may have run. */
export function originalEvents(disk: Disk, paths: OriginalPaths): Imported[] {
  const records = storedEvents(disk, paths.store);
  const claims = claimsByEvent(disk, paths.claims, records);
  const events = [...new Set([...records.keys(), ...claims.keys()])].map((eventId): Imported => {
    const [record, claim] = [records.get(eventId), claims.get(eventId)];
    const status = asStatus(record?.state);
    const handled =
      outcomeOf(asStatus(asObject(record?.project_delivery)?.state), record?.project_result) ?? claim?.outcome;
    return {
      type: "task.imported",
      eventId,
      payload: payloadOf(asObject(record?.payload) ?? {}),
      createdAt: isoTime(Date.parse(asText(record?.created_at) ?? "") || (claim?.atMs ?? 0)),
      wasClaimed: claim !== undefined || Boolean(record?.execution_claim),
      outcome: outcomeOf(status, record?.result) ?? handled,
      isFinished: (record ? status : handled) !== undefined,
    };
  });
  return events.sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
}

function storedEvents(disk: Disk, path: string): Map<string, Json> {
  const bytes = disk.readFile(path);
  const store = bytes ? parseObject(bytes.toString()) : { schema: 2, events: {} };
  const events = (store?.schema === 1 || store?.schema === 2) && asObject(store.events);
  if (events) return new Map(Object.entries(events).map(([id, record]) => [id, asObject(record) ?? {}]));
  const remedy = "Without it a retry could run a finished task again. Restore it, or move it away to go on regardless.";
  throw new DispatchError("state_schema_conflict", `${path} is not an event store of schema 1 or 2. ${remedy}`);
}

function claimsByEvent(disk: Disk, folder: string, records: Map<string, Json>) {
  // A claim's file is empty if its writer died at once, and then only its name says whose it is.
  const byName = new Map(
    Array.from(records, ([id, record]) => [
      hash("sha256", `${id}:${(asObject(record.project_delivery) ?? record).nonce}`),
      id,
    ]),
  );
  const claims = new Map<string, { atMs: number; outcome?: Outcome }>();
  for (const key of disk.list(folder).flatMap((name) => /^([0-9a-f]{64})\.json$/.exec(name)?.[1] ?? [])) {
    const read = (suffix: string) => parseObject(String(disk.readFile(join(folder, key + suffix))));
    const [claim, result] = [read(".json"), read(".result.json")];
    const eventId = asText(claim?.event_id) ?? byName.get(key);
    const outcome = outcomeOf(result && (result.exit_code === 0 ? "completed" : "failed"), result);
    if (eventId) claims.set(eventId, { atMs: (asNumber(claim?.started_at) ?? 0) * 1000, outcome });
  }
  return claims;
}

function asStatus(state: unknown): Outcome["status"] | undefined {
  return state === "completed" || state === "failed" ? state : undefined;
}

function outcomeOf(status: Outcome["status"] | undefined, result: unknown): Outcome | undefined {
  return status && { status, result: asObject(result) as JsonObject | undefined };
}

function payloadOf(stored: Json): Payload {
  const text = (value: unknown) => asText(value) ?? "";
  const texts = (value: unknown) => (Array.isArray(value) ? value.map(String) : undefined);
  const [definition = {}, agent] = [asObject(stored.definition), asObject(stored.project_agent)];
  return {
    project: text(stored.project),
    task: text(stored.task),
    project_cwd: text(stored.project_cwd),
    definition: {
      entrypoint: texts(definition.entrypoint) ?? [],
      verify_entrypoint: texts(definition.verify_entrypoint),
      scope: text(definition.scope),
      timeout_seconds: asNumber(definition.timeout_seconds) ?? 7200,
      same_day: definition.same_day === true,
      input_env: texts(definition.input_env) ?? [],
    },
    project_agent: agent && {
      name: text(agent.name),
      kind: text(agent.kind),
      cwd: text(agent.cwd),
      args: texts(agent.args) ?? [],
      launcher: texts(agent.launcher),
    },
    trigger_env: Object.fromEntries(
      Object.entries(asObject(stored.trigger_env) ?? {}).map(([name, value]) => [name, text(value)]),
    ),
    trigger_date: text(stored.trigger_date),
    trigger_slot: text(stored.trigger_slot),
    trigger_timezone: asText(stored.trigger_timezone) ?? "Asia/Taipei",
    trigger_computer_id: text(stored.trigger_computer_id),
    trigger_computer_home: text(stored.trigger_computer_home),
    trigger_config_digest: text(stored.trigger_config_digest),
    trigger_artifacts_dir: asText(stored.trigger_artifacts_dir) ?? null,
  };
}
