import { asNumber, asObject, asObjects, asText, type Json } from "../../adapters/json-lines.js";
import { textOfContent } from "../../adapters/transcripts/content.js";
import { savedTotals, totalsOf } from "../../adapters/transcripts/totals.js";
import type { JobSession, Usage } from "../../events/job.js";
import type { Disk } from "../../store/disk.js";
import { apiFailure } from "../api-error.js";
import { outcomeOfExit } from "../exit-code.js";
import type { ProgramOutcome, Verdict } from "../program.js";
import { usageSince } from "../usage.js";

/** One process can print several results, as when a subagent ends after the main turn. The last one decides. */
export class ClaudeVerdict implements Verdict {
  finalOutput = "";
  #sessionId: string | undefined;
  #result: Json | undefined;
  #apiErrorKind: string | undefined;
  #turns: number | undefined;
  readonly #deniedTools = new Set<string>();

  constructor(
    private readonly session: JobSession | undefined,
    private readonly disk: Disk,
  ) {}

  read(record: Json): void {
    this.#sessionId = asText(record.session_id) ?? this.#sessionId;
    const denials = record.subtype === "permission_denied" ? [record] : asObjects(record.permission_denials);
    for (const { tool_name } of denials) this.#deniedTools.add(String(tool_name));

    if (record.type === "assistant" && !record.parent_tool_use_id) {
      this.#apiErrorKind = asText(record.error);
      if (!record.error) this.finalOutput = textOfContent(asObject(record.message)?.content) || this.finalOutput;
    } else if (record.type === "result") {
      this.#result = record;
      this.#turns = (this.#turns ?? 0) + Math.round(asNumber(record.num_turns) ?? 0);
      if (!record.is_error) this.finalOutput = asText(record.result) || this.finalOutput;
    }
  }

  finish(exitCode: number | undefined): ProgramOutcome {
    const deniedTools = this.#deniedTools.size > 0 ? [...this.#deniedTools] : undefined;
    return { ...this.#judge(exitCode), sessionId: this.#sessionId, usage: this.#usage(exitCode), deniedTools };
  }

  #judge(exitCode: number | undefined): ProgramOutcome {
    const result = this.#result;
    const byExit = outcomeOfExit("claude", exitCode);
    if (!result) return { reason: "error", error: `${byExit.error ?? "claude exited"} before it gave a result` };
    if (result.subtype === "error_max_turns") return { reason: "max_turns", error: "Claude Code reached max_turns" };
    if (result.subtype === "error_max_budget_usd")
      return { reason: "budget", error: "It spent all that its budget allowed" };
    // An API error arrives as `subtype: "success"`.
    if (!result.is_error && result.subtype === "success") return byExit;
    const status = asNumber(result.api_error_status);
    const kind = this.#apiErrorKind ?? (status === undefined ? undefined : "unknown");
    if (!kind)
      return { reason: "error", error: `Claude Code stopped early (${result.terminal_reason ?? result.subtype})` };
    return apiFailure(kind, status, "Log in with `claude`, or check ANTHROPIC_API_KEY");
  }

  #usage(exitCode: number | undefined): Usage | undefined {
    const { transcript, usageBefore } = this.session ?? {};
    const reported = this.#result && totalsOf(this.#result.modelUsage, this.#result.total_cost_usd);
    const wasCutShort = !reported || (exitCode !== 0 && exitCode !== 1);
    const saved = wasCutShort && transcript ? savedTotals(this.disk, transcript) : undefined;
    // If the saved totals have not grown, an earlier job wrote them.
    const isNewer = (saved?.costUsd ?? 0) > ((reported ?? usageBefore)?.costUsd ?? 0);
    const totals = isNewer ? saved : reported;
    return totals && { ...usageSince(totals, usageBefore), turns: this.#turns };
  }
}
