import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const user = (content, more = {}) => ({ type: "user", message: { role: "user", content }, ...more });
export const reply = (id, block, more = {}) => ({
  type: "assistant",
  message: {
    id,
    role: "assistant",
    content: [typeof block === "string" ? { type: "text", text: block } : block],
    usage: { input_tokens: 10, cache_read_input_tokens: 200, cache_creation_input_tokens: 3 },
  },
  ...more,
});
export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export function writeTranscript(box, directory, sessionId, records) {
  const cwd = box.path(directory);
  const folder = box.path("home/.claude/projects", cwd.replace(/[^A-Za-z0-9]/g, "-"));
  mkdirSync(folder, { recursive: true });
  const path = join(folder, `${sessionId}.jsonl`);
  writeFileSync(path, jsonLines(records.map((record) => ({ cwd, ...record }))));
  return path;
}
