import { isDeepStrictEqual } from "node:util";
import { isData } from "./layer.js";
import { YamlFile } from "./yaml-file.js";

/** A fleet file's text with one more entry under `agents`, its comments and layout kept. Nothing if that cannot be done. */
export function withAgentEntry(configPath: string, text: string, agentPath: string): string | undefined {
  const file = new YamlFile(configPath, text);
  if (!isData(file.data)) return undefined;
  const agents: unknown[] = Array.isArray(file.data.agents) ? file.data.agents : [];
  if (agents.some((entry) => isData(entry) && String(entry.path).replace(/^\.\//, "") === agentPath)) return text;

  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = text.replace(/\r?\n$/, "").split(newline);
  const key = "agents" in file.data ? file.lineOf(["agents"]) - 1 : lines.push("agents:") - 1;
  lines[key] = (lines[key] ?? "").replace(/\s*\[\s*\]/, "");
  const nextKey = lines.findIndex((line, index) => index > key && /^[^\s#-]/.test(line));
  const block = lines.slice(key + 1, nextKey < 0 ? undefined : nextKey);
  const indent = block.map((line) => /^( *)-/.exec(line)?.[1]).find((found) => found !== undefined) ?? "  ";
  const end = key + 1 + block.findLastIndex((line) => /^(?:\s+\S|-)/.test(line));
  lines.splice(end + 1, 0, `${indent}- path: ${agentPath}`);
  const edited = lines.join(newline) + newline;

  // Lines were edited as text, so the result counts only if it reads as what was meant.
  try {
    const expected = { ...file.data, agents: [...agents, { path: agentPath }] };
    return isDeepStrictEqual(new YamlFile(configPath, edited).data, expected) ? edited : undefined;
  } catch {
    return undefined;
  }
}
