import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "rolldown";
import { median } from "./statistics.js";

export const scratch = mkdtempSync(join(tmpdir(), "herdbook-bench-"));
const LIBRARY = resolve("dist/lib/index.js");
const PROBE = join(scratch, "probe/probe.mjs");

await build({
  input: "bench/probe.ts",
  platform: "node",
  output: { dir: join(scratch, "probe"), entryFileNames: "probe.mjs", chunkFileNames: "[name]-[hash].mjs" },
});

interface Surroundings {
  env?: Record<string, string>;
  input?: string;
  discardsOutput?: boolean;
}

/** Variables such as NODE_EXTRA_CA_CERTS triple Node's start-up, so the environment is emptied. */
function node(parameters: string[], cwd: string, { env, input, discardsOutput }: Surroundings = {}) {
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, parameters, {
    cwd,
    env: { HOME: scratch, ...env },
    input,
    stdio: ["pipe", discardsOutput ? "ignore" : "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  const ms = performance.now() - began;
  if (status !== 0) throw new Error(`node ${parameters.join(" ")} failed: ${stderr}`);
  return { ms, stdout, stderr };
}

export type Measurement = () => Record<string, number>;

export const bareNode: Measurement = () => ({ ms: node(["-e", "0"], scratch).ms });

export const bin =
  (name: string, cwd: string, parameters: string[], surroundings?: Surroundings): Measurement =>
  () => ({ ms: node([resolve(`dist/bin/${name}.cjs`), ...parameters], cwd, surroundings).ms });

export const cli = (cwd: string, ...parameters: string[]): Measurement => bin("herdbook", cwd, parameters);

const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

export const withPeakMemory =
  (cwd: string, ...parameters: string[]): Measurement =>
  () => {
    const { ms, stderr } = node(["--import", REPORT_PEAK, resolve("dist/bin/herdbook.cjs"), ...parameters], cwd, {
      discardsOutput: true,
    });
    return { ms, megabytes: Number(/^peak (\d+)$/m.exec(stderr)?.[1]) / 1024 };
  };

export const probe =
  (cwd: string, name: string, stateDir: string, ...urls: string[]): Measurement =>
  () =>
    JSON.parse(node([PROBE, LIBRARY, name, stateDir, ...urls], cwd).stdout);

/** Takes the measurements in turns, so that a slow moment falls on all of them. Gives the median of a figure. */
export function inTurns(runs: number, ...measurements: Measurement[]): (index: number, figure?: string) => number {
  const rounds = Array.from({ length: runs }, () => measurements.map((measure) => measure()));
  return (index, figure = "ms") => median(rounds.map((round) => round[index]?.[figure] ?? Number.NaN));
}

export function row(
  work: string,
  measured: number,
  unit: string,
  target: number | { atLeast: number } | undefined,
  detail = "",
): void {
  const isMet = typeof target === "object" ? measured >= target.atLeast : measured <= (target ?? measured);
  if (!isMet) process.exitCode = 1;
  const figure = `${measured.toFixed(measured < 100 ? 2 : 0)} ${unit}`;
  const goal =
    target === undefined
      ? ""
      : `${isMet ? "met" : "MISSED"}: ${typeof target === "object" ? `${target.atLeast}+` : target} ${unit}`;
  console.log(`${work.padEnd(60)}${figure.padStart(10)}   ${goal.padEnd(16)}${detail}`.trimEnd());
}

export const at = (name: string) => join(scratch, name);
export const millis = (ms: number) => `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;

export function againstNode(
  work: string,
  target: number | undefined,
  runs: number,
  measure: Measurement,
  figure = "ms",
): void {
  const of = inTurns(runs, bareNode, measure);
  row(work, of(1, figure) / of(0), "N", target, millis(of(1, figure)));
}

export function againstEmpty(
  work: string,
  runs: number,
  measure: (stateDir: string) => Measurement,
  full: string,
  past = "1,000,000 events",
): void {
  mkdirSync(at(`empty ${work}`));
  const of = inTurns(runs, measure(at(`empty ${work}`)), measure(full));
  row(`${work}: ${past} against none`, of(1) / of(0), "x", 1.25, `${millis(of(1))} against ${millis(of(0))}`);
}
