import { isDeepStrictEqual } from "node:util";
import { type Document, isSeq, type ParsedNode, parseDocument, stringify } from "yaml";
import { isData } from "../data.js";
import { readYaml, type YamlFile } from "./file.js";

export function toYaml(value: unknown): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
}

/** A fleet file's text with one more entry under `agents`, and its comments. Nothing if that would change another value. */
export function withAgentEntry(file: YamlFile, agentPath: string): string | undefined {
  const data = readYaml(file);
  if (!isData(data)) return undefined;
  const agents: unknown[] = Array.isArray(data.agents) ? data.agents : [];
  if (agents.some((entry) => isData(entry) && String(entry.path).replace(/^\.\//, "") === agentPath)) return file.text;
  const entry = { path: agentPath };
  try {
    const edited = appendAgent(file.text.replaceAll("\r\n", "\n"), entry);
    const text = file.text.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited;
    return isDeepStrictEqual(readYaml({ ...file, text }), { ...data, agents: [...agents, entry] }) ? text : undefined;
  } catch {
    return undefined;
  }
}

function appendAgent(text: string, entry: object): string {
  // As text, so that every scalar is written as it was.
  const document: Document = parseDocument(text, { schema: "failsafe" });
  const list = document.get("agents", true);
  if (isSeq(list) && !list.flow && list.range) {
    // Printing the document would lay out the whole file anew, so the usual list gets just one more line.
    const end = text.slice(0, (list.items.at(-1) as ParsedNode).range[2]).trimEnd().length;
    const indent = text.slice(text.lastIndexOf("\n", list.range[0]) + 1, list.range[0]);
    return `${text.slice(0, end)}\n${indent}${toYaml([entry]).trimEnd()}${text.slice(end) || "\n"}`;
  }
  if (isSeq(list) && list.items.length > 0) list.add(document.createNode(entry));
  else {
    const { comment, commentBefore } = (list ?? {}) as Partial<ParsedNode>;
    const comments = [commentBefore, comment].filter(Boolean).join("\n");
    document.set("agents", Object.assign(document.createNode([entry]), { commentBefore: comments }));
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
