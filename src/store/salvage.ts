import type { Commit } from "../events/commit.js";
import { BEGINNING, faultOfBadLine, faultOfStray, follows, type Link, LONGEST_LINE, OVERLONG } from "./chain.js";
import { commitsWithin, decodeCommit, findGluedCommit } from "./commit-line.js";
import type { OpenFile } from "./disk.js";
import { eachLine, type Line } from "./lines.js";
import { reportingProgress } from "./progress.js";

/** Consecutive lines that have the same fault. */
export interface Damage {
  line: number;
  lastLine: number;
  fault: string;
  /** Event types and ids that are still legible in those lines. No checksum confirms them. */
  traces: string[];
}

const TRACE = /"(?:type|jobId|leaseId|eventId)":"([\w.:-]{1,80})"/g;
const MOST_TRACES = 8;

export const WHOLE_FILE_LIMITS = { readBytes: 256 * 1024, longestLine: LONGEST_LINE };

/** Reads a whole ledger, continuing past damage, and records every line that it does not trust. */
export class Salvage<Event> {
  readonly damage: Damage[] = [];
  /** The first and last `seq` of each range of missing commits. */
  readonly missing: [number, number][] = [];
  /** Lines with a whole commit that may have lost a write race. Damage hides whether it did. */
  readonly unconfirmed: number[] = [];
  /** Unfinished lines left by a crash, which a later writer marked as torn. */
  readonly torn: number[] = [];
  /** A last line with no newline. If it holds a whole commit, that may have been acknowledged. */
  unfinished: { line: number; holdsCommit: boolean } | undefined;
  #head = BEGINNING;
  /** The commits met since the chain broke, until one is confirmed by its successor. */
  #candidates: Link<Event>[] | undefined;

  /** The last commit with junk before it on its line. If a commit follows from it, it is valid: the junk is newer. */
  #glued: Link<Event> | undefined;

  /** The commits that can be trusted, in order. */
  *read(file: OpenFile, path: string, end: number): Generator<Link<Event>> {
    for (const line of reportingProgress(eachLine(file, end, WHOLE_FILE_LIMITS), { path, start: 0, end })) {
      const whole = line.kind === "lines" && decodeCommit<Event>(line.bytes, 0, line.bytes.length);
      for (const commit of whole ? [whole] : this.#salvageLine(line)) yield* this.#take(linkOf(commit, line));
    }
    yield* this.#settle();
  }

  /** Whether a commit that was acknowledged may be unreadable to the ledger's ordinary readers. */
  get isDamaged(): boolean {
    return this.damage.length > 0 || this.unfinished?.holdsCommit === true;
  }

  #salvageLine(source: Line): Commit<Event>[] {
    const { bytes, kind, line } = source;
    const fault = kind === "overlong" ? OVERLONG : faultOfBadLine(bytes, this.#head);
    if (kind === "lines" && !fault) {
      this.torn.push(line);
      const glued = findGluedCommit<Event>(bytes);
      if (glued) this.#glued = linkOf(glued, source);
      return [];
    }
    const commits = commitsWithin<Event>(bytes);
    if (kind === "unfinished") this.unfinished = { line, holdsCommit: commits.length > 0 };
    else if (fault) this.#break(line, fault, commits.length > 0 ? undefined : bytes);
    return commits;
  }

  #take(link: Link<Event>): Link<Event>[] {
    const {
      commit,
      after: { line },
    } = link;
    if (!this.#candidates && follows(commit, this.#head)) return [this.#trust(link)];
    const fault = faultOfStray(commit, this.#head);
    if (!fault) {
      if (this.damage.length > 0) this.unconfirmed.push(line);
      return [];
    }
    if (!this.#candidates) this.#break(line, fault);
    if (this.#glued && follows(commit, this.#glued.commit)) this.#candidates?.push(this.#glued);
    const confirmed = this.#candidates?.find((candidate) => follows(commit, candidate.commit));
    if (confirmed) return [...this.#settle(confirmed), this.#trust(link)];
    this.#candidates?.push(link);
    return [];
  }

  /** Trusts each candidate, unless another commit has its `seq` or the next commit follows from a different one. */
  #settle(confirmed?: Link<Event>): Link<Event>[] {
    const candidates = (this.#candidates ?? []).sort((a, b) => a.commit.seq - b.commit.seq);
    this.#candidates = undefined;
    return candidates.flatMap((link, index) => {
      const { seq } = link.commit;
      const next = candidates[index + 1]?.commit;
      const isOpen = seq > this.#head.seq && seq < (confirmed?.commit.seq ?? Number.POSITIVE_INFINITY);
      const isContradicted = next?.seq === seq + 1 && !follows(next, link.commit);
      if (link === confirmed || (isOpen && !isContradicted)) return this.#trust(link);
      this.unconfirmed.push(link.after.line);
      return [];
    });
  }

  #trust(link: Link<Event>): Link<Event> {
    if (link.commit.seq > this.#head.seq + 1) this.missing.push([this.#head.seq + 1, link.commit.seq - 1]);
    // The commit that stated the format may be among the missing.
    if (this.#head.seq === 0) link.commit.format ??= 1;
    this.#head = link.after;
    return link;
  }

  #break(line: number, fault: string, bytes?: Buffer): void {
    let run = this.damage.at(-1);
    if (!run || (run.lastLine < line && (run.lastLine < line - 1 || run.fault !== fault))) {
      run = { line, lastLine: line, fault, traces: [] };
      this.damage.push(run);
    }
    const found = Array.from(bytes?.toString("latin1").matchAll(TRACE) ?? [], ([, trace = ""]) => trace);
    run.traces = [...new Set([...run.traces, ...found])].slice(0, MOST_TRACES);
    run.lastLine = line;
    this.#candidates ??= [];
  }
}

function linkOf<Event>(commit: Commit<Event>, { offset, bytes, line }: Line): Link<Event> {
  return {
    commit,
    start: offset,
    after: { seq: commit.seq, sum: commit.sum, offset: offset + bytes.length + 1, line },
  };
}
