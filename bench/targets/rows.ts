import { bareNode, inTurns, type Measurement, probing } from "../harness.js";
import { bundled } from "../processes.js";
import { figureText } from "../statistics.js";

export const probe = probing(await bundled("bench/targets/probe.ts"));
export const millis = (ms: number) => `${figureText(ms)} ms`;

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

export async function againstNode(
  work: string,
  target: number | undefined,
  runs: number,
  measure: Measurement,
  figure = "ms",
): Promise<void> {
  const of = await inTurns(runs, bareNode, measure);
  row(work, of(1, figure) / of(0), "N", target, millis(of(1, figure)));
}

export async function againstEmpty(work: string, runs: number, empty: Measurement, full: Measurement): Promise<void> {
  const of = await inTurns(runs, empty, full);
  row(`${work}: a long history against none`, of(1) / of(0), "x", 1.25, `${millis(of(1))} against ${millis(of(0))}`);
}
