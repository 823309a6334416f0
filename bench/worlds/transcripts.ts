import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transcriptFolder } from "../../src/adapters/transcripts/location.js";
import { isoTime } from "../../src/events/commit.js";
import { Dice } from "./dice.js";

const MEAN_BYTES = 30_000;

/** Claude Code transcripts of 30 KB on average, with tool calls and other line types. Gives their ids, oldest first. */
export function writeTranscripts(cwd: string, home: string, count: number): string[] {
  const [dice, folder] = [new Dice("transcripts"), transcriptFolder(cwd, { HOME: home })];
  mkdirSync(folder, { recursive: true });
  return Array.from({ length: count }, () => {
    const common = { cwd, sessionId: dice.uuid(), timestamp: isoTime(Date.now()), isSidechain: false };
    let text = "";
    // Half a turn less, since the last one runs over.
    for (const length = dice.around(MEAN_BYTES - 3000); text.length < length;) {
      for (const record of turn(dice)) text += `${JSON.stringify({ ...common, uuid: dice.uuid(), ...record })}\n`;
    }
    writeFileSync(join(folder, `${common.sessionId}.jsonl`), text);
    return common.sessionId;
  });
}

export function turn(dice: Dice): { type: string }[] {
  const [id, callId] = [`msg_${dice.uuid()}`, `toolu_${dice.uuid()}`];
  const usage = { input_tokens: dice.around(9000), output_tokens: dice.around(300) };
  const reply = (block: object) => ({ type: "assistant", message: { id, role: "assistant", content: [block], usage } });
  const user = (content: unknown) => ({ type: "user", message: { role: "user", content } });
  const attachment = { type: "attachment", attachment: { content: dice.text(900) } };
  return [
    user(dice.text(200)),
    attachment,
    reply({ type: "text", text: dice.text(500) }),
    reply({ type: "tool_use", id: callId, name: "Read", input: { file_path: "/srv/shop/src/api/orders.ts" } }),
    user([{ type: "tool_result", tool_use_id: callId, content: dice.text(2200) }]),
  ];
}
