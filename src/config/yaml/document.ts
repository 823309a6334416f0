import { Composer, type CST, type Document, isScalar, Lexer, Parser, visit, type YAMLError } from "yaml";
import { DEEPEST_NESTING, MOST_VALUES, TOO_DEEP, TOO_MANY_VALUES } from "../data.js";

export class YamlError extends Error {
  constructor(
    message: string,
    /** Counts from 1. */
    readonly line: number,
  ) {
    super(message);
  }
}

/** Every scalar is read as text, and values.ts says which are something else. `yaml` finds repeated keys in quadratic time. */
const OPTIONS = { schema: "failsafe", resolveKnownTags: false, uniqueKeys: false } as const;
/** JSON, and so YAML, allows those from U+007F on inside quotes. */
const CONTROL_CHARACTER = /(?![\t\n\r\x7f-\x9f])\p{Cc}/u;
const STANDARD_TAG = /^Unresolved tag: tag:yaml\.org,2002:(?:null|bool|int|float|merge)$/;

/** The one document in a text. Its nodes' offsets are those of the text. */
export function parseDocument(text: string): Document.Parsed | undefined {
  const control = text.search(CONTROL_CHARACTER);
  if (control >= 0) throw errorAt(text, control, "it has a control character. Delete it, or save the file as UTF-8");
  let found: Document.Parsed | undefined;
  // `yaml` does not take a lone carriage return for a line break.
  for (const document of new Composer(OPTIONS).compose(tokensOf(text.replace(/\r(?!\n)/g, "\n")), true, text.length)) {
    const error = document.errors[0] ?? document.warnings.find(isUnknownTag);
    if (error) throw errorAt(text, ...locate(error, document));
    if (!document.contents || (isScalar(document.contents) && document.contents.value === "")) continue;
    if (found) throw errorAt(text, document.range[0], "expected one document, but `---` starts a second");
    found = document;
  }
  return found;
}

export function errorAt(text: string, offset: number, message: string): YamlError {
  return new YamlError(message, linesOf(text.slice(0, Math.min(offset, text.trimEnd().length))).length);
}

export function linesOf(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

/** Stops at a limit, before the tree of a huge file has been built. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  let entries = 0;
  // Each comma, dash and colon stands for a value.
  for (const lexeme of text.length > MOST_VALUES ? new Lexer().lex(text) : []) {
    if ((lexeme === "," || lexeme === "-" || lexeme === ":") && ++entries > MOST_VALUES)
      throw new YamlError(`it ${TOO_MANY_VALUES}`, 1);
  }
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    // The stack also holds the document, and the scalar that is being read.
    if (parser.stack.length > DEEPEST_NESTING + 3) throw errorAt(text, parser.offset, `it ${TOO_DEEP}`);
  }
  yield* parser.end();
}

/** To `yaml` this is a warning. But `prompt: !important Go` would lose a word. */
function isUnknownTag({ code, message }: YAMLError): boolean {
  return code === "TAG_RESOLVE_FAILED" && !STANDARD_TAG.test(message);
}

/** For two common mistakes, `yaml` points at another line than the one to mend. */
function locate(error: YAMLError, document: Document.Parsed): [offset: number, reason: string] {
  let [offset] = error.pos;
  const longKey = document.errors.find(({ code, pos }) => code === "MULTILINE_IMPLICIT_KEY" && pos[0] === offset);
  if (longKey && error.code === "BLOCK_AS_IMPLICIT_KEY") return [longKey.pos[1], "bad indentation of a mapping entry"];
  if (!error.message.startsWith("Missing closing")) return [offset, reasonOf(error)];
  visit(document, {
    Scalar(_, { range }) {
      if (range?.[1] === error.pos[0]) offset = Math.min(offset, range[0]);
    },
  });
  return [offset, "a quote is not closed, or a line inside it is not indented"];
}

function reasonOf({ code, message }: YAMLError): string {
  if (code === "TAB_AS_INDENT") return "tab characters must not be used in indentation";
  if (code === "TAG_RESOLVE_FAILED") return "unknown tag. Put quotes around a value that starts with !";
  // What follows a colon is quoted from the file, and may be a secret.
  return message.replace(/(?<=\w): .*/s, "").replace(/^[A-Z]/, (first) => first.toLowerCase());
}
