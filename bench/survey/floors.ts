import { join } from "node:path";
import { nodeWithPeak } from "../harness.js";
import type { World } from "../worlds/world.js";
import type { Case } from "./case.js";

const READ_FILES = `const [folder] = process.argv.slice(1);
for (const entry of fs.readdirSync(folder, { recursive: true, withFileTypes: true }))
  if (entry.isFile()) fs.readFileSync(path.join(entry.parentPath, entry.name), "utf8");`;

const eachLine = (work: string) => `(async () => {
  let rest = "";
  for await (const chunk of fs.createReadStream(process.argv[1], { encoding: "utf8", highWaterMark: 262144 })) {
    const lines = (rest + chunk).split("\\n");
    rest = lines.pop();
    for (const line of lines) ${work};
  }
})()`;

export const PARSE_LINES = eachLine("JSON.parse(line)");

function floor(name: string, script: string, pathIn: (world: World) => string): Case {
  return { name: `Floor: ${name}`, measure: async (world) => nodeWithPeak(world, ["-e", script, pathIn(world)]) };
}

const outputOf = (jobId: string) => join(".herdctl/jobs", jobId, "stdout");

/** What bare Node takes to get through the same input. */
export const floorCases: Case[] = [
  floor("read every agent's file", READ_FILES, () => "agents"),
  floor("parse the fleet's ledger", PARSE_LINES, () => ".herdctl/ledger.jsonl"),
  floor("read every transcript", READ_FILES, ({ home }) => join(home, ".claude/projects")),
  floor("parse CHAT_JOB's output", PARSE_LINES, ({ names }) => outputOf(names.CHAT_JOB)),
  floor("split LOUD_JOB's output", eachLine(""), ({ names }) => outputOf(names.LOUD_JOB)),
];
