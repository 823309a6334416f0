import { entryJson } from "../../audit/history/describe.js";
import type { Question } from "../../audit/why/why.js";
import { explain } from "../../operations/why.js";
import { printJson, write } from "../shared/terminal.js";
import { auditContext } from "./support/audit-context.js";
import type { AuditOptions } from "./support/open-ledgers.js";
import { withConfigOnDisk } from "./support/outline.js";
import { entryLine, sentence } from "./text/entry-view.js";

export async function why(options: AuditOptions & Pick<Question, "kind">, id: string): Promise<void> {
  const context = withConfigOnDisk(await auditContext(options, "why"));
  const { kind, summary, causes } = await explain.callUnchecked(context, { id, kind: options.kind });
  if (options.json) return printJson({ kind, id, summary, causes: causes.map(entryJson) });
  const paragraphs = [summary.map((text) => `${sentence(text)}\n`), causes.map(entryLine)];
  await write(paragraphs.flatMap((lines) => lines.join("") || []).join("\n"));
}
