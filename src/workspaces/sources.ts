import { FleetManagerError, toError } from "../errors/base.js";

export interface Source {
  name: "claims" | "processes" | "delegate";
  status: "ok" | "partial" | "failed";
  required: boolean;
  reason?: string;
}

const MOST_FAULTS_SHOWN = 3;

/** Records which sources of evidence a command read, and which of them failed. */
export class Sources {
  readonly #byName = new Map<Source["name"], Source>();

  get all(): Source[] {
    return [...this.#byName.values()];
  }

  /** Nothing if the source failed. */
  read<Result>(name: Source["name"], work: () => Result): Result | undefined {
    this.#set(name, "ok");
    try {
      return work();
    } catch (error) {
      this.fail(name, error);
      return undefined;
    }
  }

  add(sources: Source[]): void {
    for (const source of sources) this.#byName.set(source.name, source);
  }

  fail(name: Source["name"], error: unknown): void {
    this.#set(name, "failed", toError(error).message);
  }

  notePartial(name: Source["name"], faults: string[]): void {
    const more = faults.length > MOST_FAULTS_SHOWN ? `; and ${faults.length - MOST_FAULTS_SHOWN} more` : "";
    if (faults.length > 0) this.#set(name, "partial", faults.slice(0, MOST_FAULTS_SHOWN).join("; ") + more);
  }

  /** Throws unless every required source was read completely. With `partial`, throws only if one failed. */
  requireComplete(enough: "whole" | "partial" = "whole"): void {
    const lacking = this.all.filter(
      ({ required, status }) => required && status !== "ok" && (enough === "whole" || status === "failed"),
    );
    if (lacking.length === 0) return;
    throw new FleetManagerError(lacking.map(describeFault).join(" "), { code: "SOURCE_UNAVAILABLE" });
  }

  #set(name: Source["name"], status: Source["status"], reason?: string): void {
    this.#byName.set(name, { name, status, required: name !== "delegate", reason });
  }
}

export function describeFault({ name, status, reason }: Source): string {
  return `The ${name} source ${status === "failed" ? "failed" : "is partial"}: ${reason?.replace(/\.?$/, ".")}`;
}
