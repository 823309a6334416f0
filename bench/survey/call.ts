import { time } from "../statistics.js";
import { METHODS } from "./methods.js";

// Times the first call of one method in a fresh process, which runs in the fleet's folder.
const [libraryPath = "", name = "", namesJson = ""] = process.argv.slice(2);
const { FleetManager }: typeof import("../../src/index.js") = await import(libraryPath);
const [{ before, call, after }, names] = [METHODS[name as keyof typeof METHODS], JSON.parse(namesJson)];

const manager = new FleetManager({ stateDir: ".herdctl", logger: { ...console, debug() {}, info() {} } });
if (name !== "initialize") await manager.initialize();
const prepared = String(await before?.(manager, names, ""));
const ms = await time(() => call(manager, names, prepared));
await after?.(manager, names, prepared);
console.log(JSON.stringify({ ms }));
