import type { LogEntry } from "../fleet/logs/entries.js";
import { localTime } from "./format.js";
import { colors, jsonLine, plain } from "./terminal.js";
import { world } from "./world.js";

const { dim, bold, red, yellow } = colors.stdout;

export function logLines(entries: LogEntry[], asJson = false): string {
  if (asJson) return entries.map((entry) => jsonLine(entry)).join("");
  const today = localTime(new Date(world.host.clock.now()).toISOString()).slice(0, 11);
  let stamp = { iso: "", shown: "" };
  return entries
    .map(({ timestamp, agentName = "fleet", level, message, data }) => {
      if (stamp.iso !== timestamp) stamp = { iso: timestamp, shown: dim(localTime(timestamp).replace(today, "")) };
      // The bar marks a job's own words on every line, so they cannot pass for herdbook's.
      const prefix = `${stamp.shown} ${bold(plain(agentName))} ${data?.outputType ? dim("│ ") : ""}`;
      const isAside = data?.event !== undefined || data?.outputType === "tool" || data?.outputType === "system";
      const paint = level === "error" ? red : level === "warn" ? yellow : isAside ? dim : String;
      return plain(message)
        .split("\n")
        .map((line) => `${prefix}${paint(line)}\n`)
        .join("");
    })
    .join("");
}
