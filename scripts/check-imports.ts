import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { layeringFaults } from "./layering.js";
import { runtimeNameFaults } from "./runtime-names.js";

const sources = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path, text: readFileSync(join("src", path), "utf8") }));

const faults = [...layeringFaults(sources), ...runtimeNameFaults(sources)];
for (const fault of faults) console.error(fault);
console.log(`Imports and runtime names: ${sources.length} files, ${faults.length} faults`);
process.exitCode = faults.length > 0 ? 1 : 0;
