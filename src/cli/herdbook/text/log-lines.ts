import type { LogEntry } from "../../../audit/logs/entries.js";
import { localTime } from "../../shared/format.js";
import { colors, jsonLine, plain } from "../../shared/terminal.js";
import { world } from "../../shared/world.js";

const { dim, bold, red, yellow } = colors.stdout;

export function logLines(entries: LogEntry[], asJson = false): string {
  if (asJson) return entries.map((entry) => jsonLine(entry)).join("");
  const today = localTime(new Date(world.host.clock.now()).toISOString()).slice(0, 11);
  let [text, last, prefix]: [string, LogEntry | undefined, string] = ["", undefined, ""];
  for (const entry of entries) {
    const { timestamp, agentName, level, message, data } = entry;
    // Consecutive lines usually have the same prefix, so it is reused.
    if (last?.timestamp !== timestamp || last.agentName !== agentName || last.data?.outputType !== data?.outputType) {
      const time = dim(localTime(timestamp).replace(today, ""));
      // The bar marks every line of job output, so that a job cannot imitate herdbook's own messages.
      prefix = `${time} ${bold(plain(agentName ?? "fleet"))} ${data?.outputType ? dim("│ ") : ""}`;
    }
    last = entry;
    const isAside = data?.event !== undefined || data?.outputType === "tool" || data?.outputType === "system";
    const paint = level === "error" ? red : level === "warn" ? yellow : isAside ? dim : String;
    for (const line of plain(message).split("\n")) text += `${prefix}${paint(line)}\n`;
  }
  return text;
}
