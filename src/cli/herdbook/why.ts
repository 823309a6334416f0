import { entryJson } from "../../audit/history/describe.js";
import { why as explain, type Question } from "../../audit/why/why.js";
import { printJson, write } from "../shared/terminal.js";
import { type AuditOptions, openLedgers } from "./support/open-ledgers.js";
import { entryLine, sentence } from "./text/entry-view.js";

export async function why(options: AuditOptions & Pick<Question, "kind">, id: string): Promise<void> {
  const outline: Question["outline"] = async (store) =>
    (await import("./support/fleet-view.js")).currentOutline(options, store);
  const { kind, summary, causes } = await explain(await openLedgers(options, "why"), {
    id,
    kind: options.kind,
    outline,
  });
  if (options.json) return printJson({ kind, id, summary, causes: causes.map(entryJson) });
  const paragraphs = [summary.map((text) => `${sentence(text)}\n`), causes.map(entryLine)];
  await write(paragraphs.flatMap((lines) => lines.join("") || []).join("\n"));
}
