import { createWriteStream } from "node:fs";
import { stripVTControlCharacters, styleText } from "node:util";

const STYLES = ["bold", "dim", "red", "green", "yellow", "cyan"] as const;

/** Checks for color support once, since `styleText` would otherwise read the environment on every call. */
function stylesFor(stream: NodeJS.WriteStream) {
  const hasColor = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const styles = STYLES.map((style) => [
    style,
    (text: string) => (hasColor ? styleText(style, text, { validateStream: false }) : text),
  ]);
  return Object.fromEntries(styles) as Record<(typeof STYLES)[number], (text: string) => string>;
}

export const colors = { stdout: stylesFor(process.stdout), stderr: stylesFor(process.stderr) };

const BATCH_CHARACTERS = 64 * 1024;
const BATCH_MS = 100;

const CONTROLS = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Removes escape sequences and control characters from untrusted text, such as agent output or a file name. */
export function plain(text: string): string {
  if (text.search(CONTROLS) < 0) return text;
  return stripVTControlCharacters(text).replace(/\r\n?/g, "\n").replace(CONTROLS, "");
}

export function oneLine(text: string, longest = Number.POSITIVE_INFINITY): string {
  const line = plain(text).replace(/\s+/g, " ").trim();
  return line.length > longest ? `${line.slice(0, longest - 1)}…` : line;
}

const streams: Record<"stdout" | "stderr", NodeJS.WritableStream> = { stdout: process.stdout, stderr: process.stderr };

/** Node writes to a terminal synchronously, so Ctrl-S or a stalled ssh link would stop schedules and timeouts too. */
export function neverBlockOnTerminal(): void {
  const names = (["stdout", "stderr"] as const).filter((name) => process[name].isTTY);
  const [first] = names;
  if (!first) return;
  // One stream for both keeps their order.
  const terminal = createWriteStream("", { fd: process[first].fd, autoClose: false }).on("error", () => {});
  for (const name of names) streams[name] = terminal;
}

/** A terminal line on stderr that is redrawn in place, and cleared before any other output. */
export const statusLine = {
  outputs: 0,
  isShown: false,
  show(text: string): void {
    if (process.env.TERM === "dumb") return;
    streams.stderr.write(`\r${text.slice(0, (process.stderr.columns || 80) - 1)}\u001b[K`);
    this.isShown = true;
  },
  clear(): void {
    if (this.isShown) streams.stderr.write("\r\u001b[K");
    this.isShown = false;
  },
};

function streamOf(name: keyof typeof streams): NodeJS.WritableStream {
  statusLine.clear();
  statusLine.outputs++;
  return streams[name];
}

/** These mark an answer as coming from a fixture or from the past. They are added to every JSON object that is printed. */
export const labels: { fixture?: { at: string }; past?: { seq: number; at: string; unrecorded: string } } = {};

export function print(text: string): void {
  streamOf("stdout").write(`${text}\n`);
}

/** Prints to stderr, which keeps stdout for the command's result. */
export function note(text: string): void {
  streamOf("stderr").write(`${text}\n`);
}

export function jsonText(value: unknown, indent?: number): string {
  const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, undefined, indent).replace(CONTROLS, escaped);
}

/** `fleet`'s envelope has the labels in its `meta`. */
export function jsonLine(value: object, indent?: number): string {
  const isLabelled = (labels.fixture || labels.past) && !("meta" in value);
  return `${jsonText(isLabelled ? { ...labels, ...value } : value, indent)}\n`;
}

export function printJson(value: object): void {
  streamOf("stdout").write(jsonLine(value, process.stdout.isTTY ? 2 : undefined));
}

/** Resolves once the text is written, so a slow reader sets the pace. False if the stream has closed. */
export function write(text: string | Buffer, name: keyof typeof streams = "stdout"): Promise<boolean> {
  const stream = streamOf(name);
  // After a file stream has failed, later writes to it never complete.
  if (!stream.writable) return Promise.resolve(false);
  return new Promise((resolve) => stream.write(text, (error) => resolve(!error)));
}

/** Writes texts in batches, at the reader's pace. False once the pipe has closed. */
export async function writeEach(texts: Iterable<string>): Promise<boolean> {
  let [batch, dueAt] = ["", 0];
  for (const text of texts) {
    batch += text;
    if (batch.length < BATCH_CHARACTERS && performance.now() < dueAt) continue;
    if (!(await write(batch))) return false;
    [batch, dueAt] = ["", performance.now() + BATCH_MS];
  }
  return batch === "" || write(batch);
}

/** Asks only at a terminal. Otherwise the answer is yes. */
export async function confirm(question: string, { yes, json }: { yes?: boolean; json?: boolean }): Promise<boolean> {
  if (yes || json || !process.stdin.isTTY) return true;
  const { createInterface } = await import("node:readline");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve("")).question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
