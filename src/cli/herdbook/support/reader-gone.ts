import { spawn } from "node:child_process";
import { fstatSync } from "node:fs";

/**
 * Exits once nobody reads stdout, as after `| head`. Node learns of that only by writing, and GNU tail by polling, so
 * one stands by with nothing to print. With any other tail, the next write finds out.
 */
export function exitWhenReaderIsGone(): void {
  if (!fstatSync(1).isFIFO()) return;
  const tail = spawn("tail", ["-f", `--pid=${process.pid}`, "/dev/null"], { stdio: ["ignore", 1, "ignore"] });
  tail
    .on("error", () => {})
    .on("exit", (_, signal) => signal === "SIGPIPE" && process.exit(0))
    .unref();
  process.once("exit", () => tail.kill());
}
