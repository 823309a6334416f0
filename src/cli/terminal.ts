import { createWriteStream } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import picocolors from "picocolors";

const wantsColor = (stream: NodeJS.WriteStream) =>
  Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb";

export const colors = {
  stdout: picocolors.createColors(wantsColor(process.stdout)),
  stderr: picocolors.createColors(wantsColor(process.stderr)),
};

const CONTROLS = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a user, an agent or a file name, with nothing left in it that a terminal would act on. */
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

export function print(text: string): void {
  streams.stdout.write(`${text}\n`);
}

/** herdbook's own remarks go to stderr, which leaves stdout to the answer. */
export function note(text: string): void {
  streams.stderr.write(`${text}\n`);
}

export function jsonLine(value: unknown, indent?: number): string {
  const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value, undefined, indent).replace(CONTROLS, escaped)}\n`;
}

export function printJson(value: unknown): void {
  streams.stdout.write(jsonLine(value, process.stdout.isTTY ? 2 : undefined));
}

/** Resolves when the stream has taken the text, so a slow reader sets the pace. False once it has closed. */
export function write(text: string | Buffer, name: keyof typeof streams = "stdout"): Promise<boolean> {
  const stream = streams[name];
  // A file stream that has failed holds later writes for ever.
  if (!stream.writable) return Promise.resolve(false);
  return new Promise((resolve) => stream.write(text, (error) => resolve(!error)));
}

export async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import("node:readline");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve("")).question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
