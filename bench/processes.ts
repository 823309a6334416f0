import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { build } from "rolldown";
import { findProgram } from "../src/adapters/processes/find-program.js";

const LONGEST_WAIT_MS = 180_000;

export const scratch = realpathSync(mkdtempSync(join(tmpdir(), "bench-")));
export const LIBRARY = resolve("dist/lib/index.js");
const binPath = (name: string) => resolve(`dist/bin/${name}.cjs`);

/** Variables such as NODE_EXTRA_CA_CERTS triple Node's start-up, so `env` is all that a process gets. */
export interface Place {
  cwd: string;
  env: Record<string, string>;
}

export const NOWHERE: Place = { cwd: scratch, env: {} };

export interface RunOptions {
  input?: string;
  exits?: number;
  discardsOutput?: boolean;
}

export function node(place: Place, words: string[], { input, exits = 0, discardsOutput }: RunOptions = {}) {
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, words, {
    cwd: place.cwd,
    env: place.env,
    input,
    stdio: ["pipe", discardsOutput ? "ignore" : "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    timeout: LONGEST_WAIT_MS,
  });
  const ms = performance.now() - began;
  if (status !== exits)
    throw new Error(`node ${words.join(" ")} exited ${status} in ${place.cwd}: ${stdout} ${stderr}`);
  return { ms, stdout };
}

/** The words for a command of one of the bins, given as it is typed. */
export function wordsOf(line: string): string[] {
  const [name = "", ...rest] = line.split(" ");
  return [binPath(name), ...rest];
}

export const run = (place: Place, line: string, options?: RunOptions) => node(place, wordsOf(line), options);

export interface Service {
  /** Until it was ready. */
  ms: number;
  /** What the pattern's group matched. */
  found: string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

const running = new Set<Service["stop"]>();

/** Starts a program, and waits for the line that says that it is ready. */
export async function serve(
  place: Place,
  words: string[],
  ready: RegExp,
  program = process.execPath,
): Promise<Service> {
  const began = performance.now();
  const child = spawn(program, words, { cwd: place.cwd, env: place.env });
  const closed = once(child, "close");
  const stop = async (signal?: NodeJS.Signals) => {
    child.kill(signal);
    await closed;
    running.delete(stop);
  };
  running.add(stop);
  let last = "";
  const found = await new Promise<string>((resolve, reject) => {
    for (const output of [child.stdout, child.stderr]) {
      createInterface(output).on("line", (line) => {
        last = line;
        const match = ready.exec(line);
        if (match) resolve(match[1] ?? "");
      });
    }
    const giveUp = () => reject(new Error(`${words.join(" ")} did not get ready: ${last}`));
    void closed.then(giveUp);
    setTimeout(giveUp, LONGEST_WAIT_MS).unref();
  });
  return { ms: performance.now() - began, found, stop };
}

/** Newest first, so that clients go before their servers. */
export async function stopServices(): Promise<void> {
  for (const stop of [...running].reverse()) await stop();
}

export async function serveNats(): Promise<string> {
  const program = findProgram("nats-server", `${process.env.PATH}:/usr/sbin`);
  if (!program) throw new Error("The benchmark needs nats-server");
  const words = ["-js", "-sd", mkdtempSync(join(scratch, "nats-")), "-a", "127.0.0.1", "-p", "-1"];
  return `nats://${(await serve(NOWHERE, words, /client connections on (\S+)/, program)).found}`;
}

const [PEAK_REPORTER, PEAK_FILE] = [join(scratch, "peak.cjs"), join(scratch, "peak")];
// Linux's maxRSS starts at the parent's, so there the process's own high-water mark is read.
const PEAK_KILOBYTES =
  process.platform === "linux"
    ? String.raw`/VmHWM:\s+(\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))[1]`
    : "String(process.resourceUsage().maxRSS)";
writeFileSync(
  PEAK_REPORTER,
  `const fs = require("fs"); process.on("exit", () => fs.writeFileSync(${JSON.stringify(PEAK_FILE)}, ${PEAK_KILOBYTES}))`,
);

/** Makes a Node process leave its peak memory for `lastPeakMegabytes`. */
export const reportingPeak = (words: string[]) => ["--require", PEAK_REPORTER, ...words];
export const lastPeakMegabytes = () => Number(readFileSync(PEAK_FILE, "utf8")) / 1024;

/** A script as plain JavaScript, so that no TypeScript loader is in the process that is measured. */
export async function bundled(input: string): Promise<string> {
  const dir = join(scratch, basename(input, ".ts"));
  mkdirSync(dir);
  await build({ input, platform: "node", output: { dir, entryFileNames: "main.mjs", chunkFileNames: "[hash].mjs" } });
  return join(dir, "main.mjs");
}
