import { join } from "node:path";
import { parse } from "yaml";
import { asObject, asText, type Json } from "../adapters/json-lines.js";
import { isSessionId } from "../adapters/transcripts/location.js";
import { FleetManagerError, toError } from "../errors/base.js";
import type { FleetEventOf } from "../events/fleet.js";
import type { Disk } from "../store/disk.js";
import { asTime, type HerdctlJob, readJob } from "./herdctl-job.js";

const parseYaml = (text: string): unknown => parse(text, { logLevel: "error" });

/** Reads a state directory that herdctl wrote, and never writes to it. */
export class HerdctlState {
  /** Files that were skipped. */
  readonly unreadable: string[] = [];

  constructor(
    private readonly disk: Disk,
    readonly path: string,
  ) {}

  /** Empty if the state file cannot be read. */
  agentNames(): string[] {
    return this.#read("state.yaml", (text) => Object.keys(asObject(asObject(parseYaml(text))?.agents) ?? {})) ?? [];
  }

  /** The agents that had asked to be woken later in a chat session. */
  wakes(): string[] {
    const wakes = Object.values(asObject(this.#state().session_wakes) ?? {});
    return [...new Set(wakes.map((wake) => String(asObject(wake)?.agent)))];
  }

  /** Without this file a disabled schedule would fire, so a fault in it stops the import. */
  #state(): Json {
    const file = join(this.path, "state.yaml");
    try {
      const text = this.disk.readFile(file)?.toString() ?? "";
      const state = text.trim() ? asObject(parseYaml(text)) : {};
      if (!state || !asObject(state.agents ?? {})) throw new Error("it is not in herdctl's format");
      return state;
    } catch (cause) {
      const fault = toError(cause).message.split(/:?\n/)[0];
      const remedy = "Mend it, or move it away to go on without herdctl's last runs and disabled schedules.";
      throw new FleetManagerError(`herdctl's ${file} cannot be read: ${fault}. ${remedy}`, {
        code: "IMPORT_ERROR",
        cause,
      });
    }
  }

  schedules(): FleetEventOf<"schedule.imported">[] {
    return Object.entries(asObject(this.#state().agents) ?? {}).flatMap(([agent, known]) =>
      Object.entries(asObject(asObject(known)?.schedules) ?? {}).map(([schedule, value]) => {
        const { status, last_run_at, last_error } = asObject(value) ?? {};
        // herdctl's message is program output, which is never stored in the ledger.
        const lastError = last_error ? "Its last run under herdctl failed" : undefined;
        return {
          type: "schedule.imported",
          agent,
          schedule,
          disabled: status === "disabled",
          lastRunAt: asTime(last_run_at),
          lastError,
        } as const;
      }),
    );
  }

  jobFiles(): string[] {
    return this.disk.list(join(this.path, "jobs")).filter((name) => /^job-[\w-]+\.yaml$/.test(name));
  }

  job(fileName: string): HerdctlJob | undefined {
    return this.#read(join("jobs", fileName), (text) =>
      readJob(fileName.replace(/\.yaml$/, ""), asObject(parseYaml(text)) ?? {}),
    );
  }

  outputOf(jobId: string): string {
    return join(this.path, "jobs", `${jobId}.jsonl`);
  }

  sessionNames(): FleetEventOf<"session.named">[] {
    const files = this.disk.list(join(this.path, "session-metadata")).filter((name) => /^[^.].*\.json$/.test(name));
    return files.flatMap((fileName) => {
      const { agentName, sessions } =
        this.#read(join("session-metadata", fileName), (text) => asObject(JSON.parse(text))) ?? {};
      const agent = asText(agentName) ?? fileName.replace(/\.json$/, "");
      return Object.entries(asObject(sessions) ?? {}).flatMap(([sessionId, value]) => {
        const name = asText(asObject(value)?.customName)?.trim();
        return name && isSessionId(sessionId) ? ({ type: "session.named", agent, sessionId, name } as const) : [];
      });
    });
  }

  #read<Value>(name: string, parse: (text: string) => Value | undefined): Value | undefined {
    const file = join(this.path, name);
    try {
      const value = parse(String(this.disk.readFile(file)));
      if (value !== undefined) return value;
    } catch {
      // Reported by name below, like a file that parses but lacks what it must have.
    }
    this.unreadable.push(file);
    return undefined;
  }
}
