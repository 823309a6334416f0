import { spawn } from "node:child_process";
import { join } from "node:path";
import { command } from "../harness.js";
import { type World, worldOf } from "../worlds/world.js";
import { againstEmpty, againstNode } from "./rows.js";

/** As on a desktop. */
const BYSTANDERS = 500;

const ROWS = [
  ["fleet repo .", 3],
  ["fleet hook claude", 3],
  ["fleet status", 4],
  ["fleet claim .", 4],
] as const;

export const editIn = (cwd: string) =>
  JSON.stringify({ cwd, tool_name: "Edit", tool_input: { file_path: join(cwd, "a.ts") } });

export async function occupancy(): Promise<void> {
  const [small, old] = [await worldOf(), await worldOf({ events: 1e6 })];
  const on = ({ env, names: { REPOSITORY: cwd } }: World, line: string) =>
    command({ cwd, env }, line, { input: editIn(cwd) });
  const bystanders = Array.from({ length: BYSTANDERS }, () => spawn("sleep", ["600"], { stdio: "ignore" }));
  try {
    for (const world of [small, old]) await on(world, "fleet claim .")();
    for (const [line, target] of ROWS)
      await againstNode(`${line}, among ${BYSTANDERS} processes`, target, 21, on(small, line));
    for (const [line] of ROWS) await againstEmpty(line, 21, on(small, line), on(old, line));
  } finally {
    for (const child of bystanders) child.kill();
  }
}
