import { run } from "../processes.js";
import { editIn } from "../targets/occupancy.js";
import type { World } from "../worlds/world.js";
import { type Case, commandCase, type Steps } from "./case.js";

/** A world has a held lease for each ten agents. */
const row = (line: string, steps?: Steps) => commandCase(`fleet ${line}`, { reads: ["agents"], ...steps });
const doing = (verb: string) => (world: World) => run(world, `fleet ${verb} ${world.names.REPOSITORY}`);
const patchIn = (cwd: string) =>
  JSON.stringify({
    cwd,
    tool_name: "apply_patch",
    tool_input: { command: "*** Begin Patch\n*** Add File: a.ts\n+1\n*** End Patch" },
  });

export const fleetCases: Case[] = [
  commandCase("fleet completion bash"),
  commandCase("fleet schema"),
  commandCase("fleet --skills"),
  row("repo REPOSITORY"),
  row("collisions"),
  row("claims"),
  row("claims --at 30m"),
  row("status"),
  row("watch", { until: /held-0/ }),
  row("doctor", { reads: ["agents", "events"] }),
  row("claim REPOSITORY", { after: doing("release") }),
  row("release REPOSITORY", { before: doing("claim") }),
  row("run REPOSITORY -- true"),
  row("hook claude", { input: ({ names }) => editIn(names.REPOSITORY) }),
  row("hook codex", { input: ({ names }) => patchIn(names.REPOSITORY) }),
  commandCase("fleet hook install claude", { after: (world) => run(world, "fleet hook uninstall claude") }),
  commandCase("fleet hook uninstall claude", { before: (world) => run(world, "fleet hook install claude") }),
];
