import { offlineClaudeEnv } from "../../test/support/claude-env.js";
import { bareNode, type Figures } from "../harness.js";
import { NOWHERE, run, serve, serveNats } from "../processes.js";
import { figureText, median } from "../statistics.js";
import { newWorld, type World } from "../worlds/world.js";
import type { Axis, Case } from "./case.js";
import { dispatchCases } from "./dispatch.js";
import { fleetCases } from "./fleet.js";
import { floorCases } from "./floors.js";
import { herdbookCases } from "./herdbook.js";
import { libraryCases } from "./library.js";

/** Each is made large while the others stay small, in two steps a factor of ten apart. */
const AXES: Record<Axis, [size: number, heading: string][]> = {
  events: [
    [1e5, "100k events"],
    [1e6, "1M"],
  ],
  agents: [
    [1000, "1k agents"],
    [10_000, "10k"],
  ],
  transcripts: [
    [1000, "1k transcripts"],
    [10_000, "10k"],
  ],
  logBytes: [
    [1e8, "100 MB log"],
    [1e9, "1 GB"],
  ],
};

/** A step may cost this much more than its work does, and one N, before it counts as growth and not as noise. */
const TOLERANCE = 1.25;
/** A case that has taken this long in a world is not run there again. */
const ENOUGH_MS = 3000;

export interface SurveyOptions {
  /** A pattern for the names of cases. */
  only?: string;
  /** The axes to make large, with commas between, or `small` for none. */
  sizes?: string;
  runs?: string;
}

/** Times every command and every method at each size, and prints a Markdown table. */
export async function survey({ only = "", sizes, runs = "3" }: SurveyOptions): Promise<void> {
  const axes = (Object.keys(AXES) as Axis[]).filter((axis) => sizes?.split(",").includes(axis) ?? true);
  const worlds = await worldsWithStandIns(axes);
  const cases = [...floorCases, ...herdbookCases(await serveNats()), ...fleetCases, ...dispatchCases, ...libraryCases];
  if (!only) refuseIfIncomplete(cases);
  const headings = ["Work", "Small", ...axes.flatMap((axis) => AXES[axis].map(([, heading]) => heading)), "Peak MB"];
  console.log(`\n| ${headings.join(" | ")} |\n|${"---|".repeat(headings.length)}`);
  for (const each of cases.filter(({ name }) => new RegExp(only).test(name))) {
    const { times, megabytes } = await measure(each, worlds, Number(runs));
    const outgrown = axes.filter((axis, index) => {
      const [tenth = 0, full = 0] = times.slice(1 + 2 * index);
      return each.reads && full > tenth * (each.reads.includes(axis) ? 10 : 1) * TOLERANCE + 1;
    });
    if (outgrown.length > 0) process.exitCode = 1;
    const verdict = outgrown.length > 0 ? ` MISSED: it outgrows its work with ${outgrown.join(" and ")}` : "";
    console.log(`| ${[`\`${each.name}\``, ...times.map(figureText), megabytes.toFixed(0)].join(" | ")} |${verdict}`);
  }
}

async function worldsWithStandIns(axes: Axis[]): Promise<World[]> {
  const worlds: World[] = [];
  for (const larger of [{}, ...axes.flatMap((axis) => AXES[axis].map(([size]) => ({ [axis]: size })))]) {
    worlds.push(await newWorld(larger, { hasAgentRole: true }));
  }
  const words = ["--import", "tsx", "test/support/stand-ins.ts", ...worlds.map(({ env }) => JSON.stringify(env))];
  const { found: model } = await serve({ cwd: ".", env: {} }, words, /The model is at (.*)/);
  for (const world of worlds) {
    // For the real `claude` of a live chat.
    Object.assign(world.env, offlineClaudeEnv(model));
    run(world, "herdr-dispatch start");
  }
  return worlds;
}

/** The median time in each world, in N, and the highest peak. */
async function measure(each: Case, worlds: World[], runs: number) {
  const [taken, bare] = [worlds.map((): Figures[] => []), [] as number[]];
  for (let round = 0; round < runs; round++) {
    for (const [index, world] of worlds.entries()) {
      const own = taken[index] ?? [];
      if (own.some(({ ms = 0 }) => ms > ENOUGH_MS)) continue;
      own.push(await each.measure(world));
      bare.push(bareNode().ms);
    }
  }
  const times = taken.map((own) => median(own.map(({ ms = 0 }) => ms)) / median(bare));
  return { times, megabytes: Math.max(...taken.flat().map(({ megabytes = 0 }) => megabytes)) };
}

function refuseIfIncomplete(cases: Case[]): void {
  const commands = ["herdbook", "fleet", "herdr-dispatch"].flatMap(commandsUnder);
  const missing = commands.filter(
    (command) => !cases.some(({ name }) => new RegExp(`^${command}(?![\\w-])`).test(name)),
  );
  if (missing.length > 0) throw new Error(`The survey has no case for: ${missing.join(", ")}`);
}

/** As the program itself lists them, for a shell's completion. */
function commandsUnder(command: string): string[] {
  const { stdout } = run(NOWHERE, `${command.replace(/^\S+/, "$& __complete --")} `);
  const names = stdout.match(/^(?!help\t)[\w-]+(?=\t)/gm) ?? [];
  return names.flatMap((name) => [`${command} ${name}`, ...commandsUnder(`${command} ${name}`)]);
}
