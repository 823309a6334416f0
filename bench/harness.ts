import {
  LIBRARY,
  lastPeakMegabytes,
  NOWHERE,
  node,
  type Place,
  type RunOptions,
  reportingPeak,
  run,
  wordsOf,
} from "./processes.js";
import { median } from "./statistics.js";

export type Figures = Record<string, number>;
export type Measurement = () => Figures | Promise<Figures>;

export const bareNode = () => ({ ms: node(NOWHERE, ["-e", "0"]).ms });

export const command =
  (place: Place, line: string, options?: RunOptions): Measurement =>
  () => ({ ms: run(place, line, options).ms });

export function nodeWithPeak(place: Place, words: string[], options?: RunOptions): Figures {
  const { ms } = node(place, reportingPeak(words), options);
  return { ms, megabytes: lastPeakMegabytes() };
}

export const withPeakMemory =
  (place: Place, line: string, options?: RunOptions): Measurement =>
  () =>
    nodeWithPeak(place, wordsOf(line), { discardsOutput: true, ...options });

/** For a bundled script that times one of its probes and prints the figures. */
export const probing =
  (script: string) =>
  (place: Place, name: string, ...operands: string[]): Measurement =>
  () => ({
    ...JSON.parse(node(place, reportingPeak([script, LIBRARY, name, ...operands])).stdout),
    megabytes: lastPeakMegabytes(),
  });

/** Takes the measurements in turns, so that a slow moment falls on all of them. Gives the median of a figure. */
export async function inTurns(runs: number, ...measurements: Measurement[]) {
  const taken = measurements.map((): Figures[] => []);
  for (let round = 0; round < runs; round++) {
    for (const [index, measure] of measurements.entries()) taken[index]?.push(await measure());
  }
  return (index: number, figure = "ms") => median(taken[index]?.map((figures) => figures[figure] ?? Number.NaN) ?? []);
}
