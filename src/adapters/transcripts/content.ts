import { asObjects, asText } from "../json-lines.js";

/** The text of a Claude message or tool result, whose content is a string or a list of blocks. */
export function textOfContent(content: unknown): string {
  const texts = asObjects(content).flatMap((block) => (block.type === "text" && asText(block.text)) || []);
  return asText(content) ?? texts.join("\n");
}
