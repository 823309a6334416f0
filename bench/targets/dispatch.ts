import { randomUUID } from "node:crypto";
import { command } from "../harness.js";
import { type World, worldOf } from "../worlds/world.js";
import { againstEmpty, againstNode } from "./rows.js";

const submit = (world: World) => () =>
  command(world, `herdr-dispatch event submit --project site --task nothing --wait --event-id ${randomUUID()}`)();
const status = (world: World) => command(world, "herdr-dispatch event status --event-id first");

export async function dispatch(): Promise<void> {
  const [small, old] = [await worldOf(), await worldOf({ events: 1e6 })];
  const rows = [
    ["event status", 4, status],
    ["event submit --wait", 8, submit],
  ] as const;
  for (const [work, target, on] of rows) {
    await againstNode(`herdr-dispatch ${work}`, target, 21, on(small));
    await againstEmpty(work, 21, on(small), on(old));
  }
}
