import { asObject, asObjects, asText, type Json } from "../../adapters/json-lines.js";
import type { JobSession, Usage } from "../../events/job.js";
import type { Disk } from "../../store/disk.js";
import { apiFailure } from "../api-error.js";
import { outcomeOfExit } from "../exit-code.js";
import { textOutput } from "../output-text.js";
import type { Output, ProgramOutcome, Protocol, Verdict } from "../program.js";
import { usageSince } from "../usage.js";
import { codexTokens, findRollout, rolloutUsage } from "./rollouts.js";

export const codexProtocol: Protocol = { outputsOf, verdict: (session, disk) => new CodexVerdict(session, disk) };

function outputsOf(record: Json): Output[] {
  if (record.type === "thread.started") return textOutput("system", `Session ${record.thread_id}`);
  if (record.type === "error") return textOutput("system", asText(record.message), true);
  const item = asObject(record.item) ?? {};
  switch (`${record.type} ${item.type}`) {
    case "item.completed agent_message":
      return textOutput("assistant", asText(item.text));
    case "item.started command_execution":
      return textOutput("tool", asText(item.command));
    case "item.completed command_execution":
      return textOutput("tool", asText(item.aggregated_output), item.status === "failed");
    case "item.completed file_change":
      return textOutput(
        "tool",
        asObjects(item.changes)
          .map(({ kind, path }) => `${kind} ${path}`)
          .join("\n"),
        item.status === "failed",
      );
    case "item.started mcp_tool_call":
      return textOutput("tool", `${item.server}.${item.tool} ${JSON.stringify(item.arguments ?? {})}`);
    case "item.completed web_search":
      return textOutput("tool", `web_search ${item.query}`);
    // An error item is only a notice, such as that of an unknown model name. The turn goes on.
    case "item.completed error":
      return textOutput("system", asText(item.message));
    default:
      return [];
  }
}

class CodexVerdict implements Verdict {
  finalOutput = "";
  #threadId: string | undefined;
  #lastTurn: Json | undefined;

  constructor(
    private readonly session: JobSession | undefined,
    private readonly disk: Disk,
  ) {}

  read(record: Json): void {
    const item = asObject(record.item);
    if (record.type === "thread.started") this.#threadId = asText(record.thread_id);
    if (record.type === "turn.completed" || record.type === "turn.failed") this.#lastTurn = record;
    if (item?.type === "agent_message") this.finalOutput = asText(item.text) || this.finalOutput;
  }

  finish(exitCode: number | undefined): ProgramOutcome {
    return { ...this.#judge(exitCode), sessionId: this.#threadId, usage: this.#usage() };
  }

  #judge(exitCode: number | undefined): ProgramOutcome {
    const byExit = outcomeOfExit("codex", exitCode);
    if (!this.#lastTurn) return { reason: "error", error: `${byExit.error ?? "codex exited"} before its turn ended` };
    if (this.#lastTurn.type === "turn.completed") return byExit;
    // The status is only in the message, which is not recorded because it can quote a URL with a key in it.
    const status = Number(/\bstatus:? (\d{3})\b/.exec(asText(asObject(this.#lastTurn.error)?.message) ?? "")?.[1]);
    if (!status) return { reason: "error", error: "Codex's turn failed" };
    const kind =
      { 401: "authentication_failed", 429: "rate_limit" }[status] ?? (status >= 500 ? "server_error" : "unknown");
    return apiFailure(kind, status, "Log in with `codex login`, or check its key");
  }

  #usage(): Usage | undefined {
    const { disk, session } = this;
    const rollout = session?.folder && this.#threadId && findRollout(disk, session.folder, this.#threadId);
    const recorded = rollout && rolloutUsage(disk, rollout);
    if (recorded) return usageSince(recorded, session?.usageBefore);
    // The turn's own figure is the thread's running total, so it equals this job's usage only in a new thread.
    const reported = !session?.from && this.#lastTurn?.usage;
    return reported ? { models: { codex: codexTokens(reported) } } : undefined;
  }
}
