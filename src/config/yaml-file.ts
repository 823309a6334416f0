import { defineScalarTag, FAILSAFE_SCHEMA, loadAll, mergeTag, NOT_RESOLVED, nullCoreTag, YAMLException } from "js-yaml";
import { invalidConfig } from "../errors/config.js";
import { invisibleInYaml } from "./invisible-in-yaml.js";
import { DEEPEST_NESTING } from "./layer.js";
import { type KeyPath, YamlPositions } from "./yaml-positions.js";

// A plain scalar becomes a number or boolean only if that gives the same text back. So where text is meant,
// `1.10`, `007` and an 18-digit id arrive as they were written.
const exactScalar = (name: string, firstChars: string, read: (source: string) => unknown) =>
  defineScalarTag(`tag:yaml.org,2002:${name}`, {
    implicit: true,
    implicitFirstChars: [...firstChars],
    identify: () => false,
    resolve(source) {
      const value = read(source);
      return String(value) === source ? value : NOT_RESOLVED;
    },
  });

const schema = FAILSAFE_SCHEMA.withTags(
  nullCoreTag,
  mergeTag,
  exactScalar("bool", "tf", (source) => source === "true"),
  exactScalar("int", "-0123456789", (source) => Number.parseInt(source, 10)),
  exactScalar("float", "-0123456789", Number),
);

export class YamlFile {
  readonly data: unknown;
  #positions: YamlPositions | undefined;

  constructor(
    readonly path: string,
    private readonly text: string,
  ) {
    const problems = invisibleInYaml(text, parse).map((problem) => ({ file: path, path: "", ...problem }));
    if (problems.length > 0) throw invalidConfig(problems, path);
    try {
      this.data = parse(text);
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const line = error.mark && error.mark.line + 1;
      throw invalidConfig([{ file: path, line, path: "", message: `not valid YAML: ${explain(error)}` }], path);
    }
  }

  lineOf(path: KeyPath): number {
    this.#positions ??= new YamlPositions(this.text);
    return this.#positions.lineOf(path);
  }
}

function parse(text: string): unknown {
  const documents = loadAll(text, { schema }).filter((document) => document !== null);
  if (documents.length > 1) throw new YAMLException("expected one document, but `---` starts a second");
  return documents[0] ?? {};
}

function explain({ reason, mark }: YAMLException): string {
  if (reason.includes("maxDepth")) return `it is nested deeper than the limit of ${DEEPEST_NESTING} levels`;
  const line = mark?.buffer.split("\n")[mark.line] ?? "";
  if (/^```/m.test(mark?.buffer ?? "")) return "it has a Markdown code fence. Remove the lines that start with ```";
  const needsQuotes = /:\s+(?:[*@`%]|[^"'#\s].*:\s)/.test(line);
  return needsQuotes ? `${reason}. Put quotes around a value that starts with * or @, or has ": " in it` : reason;
}
