import { run } from "../processes.js";
import type { World } from "../worlds/world.js";
import { type Case, commandCase, type Steps } from "./case.js";

/** A world has a project for each ten agents. */
const row = (line: string, steps?: Steps) => commandCase(`herdr-dispatch ${line}`, { reads: ["agents"], ...steps });
const submit = (project: string) => `event submit --project ${project} --task nothing --event-id`;
const queue = (world: World, id: string) => run(world, `herdr-dispatch ${submit("site")} ${id}`);
const WORKER = "broker dispatch --confirmed --kind claude --cwd ../Work/site --prompt Go --task-id";
const withWorker: Steps = { before: (world, id) => run(world, `herdr-dispatch ${WORKER} ${id}`) };

export const dispatchCases: Case[] = [
  commandCase("herdr-dispatch completion bash"),
  commandCase("herdr-dispatch --skills"),
  row("paths"),
  row("check"),
  row("projects list"),
  row("start"),
  row("ensure"),
  row("projects ensure"),
  row("event status --event-id first"),
  row("event list --limit 20"),
  row("event list", { reads: ["agents", "events"] }),
  row("event verify --event-id first"),
  row(`${submit("site")} NEW`, { after: (world) => run(world, "herdr-dispatch pump") }),
  row(`${submit("site")} NEW --wait`),
  // Through an agent's role, whose callback is the one way in which the bridge can be run.
  { ...row(`${submit("docs")} NEW --wait`), name: "herdr-dispatch event bridge, with the whole of a submit --wait" },
  row("event reconcile --event-id NEW --confirmed --decision drop --reason checked", { before: queue }),
  row("event reconcile-readiness --confirmed --decision resend --reason checked", {
    after: (world, id) => run(world, `herdr-dispatch ${submit("site")} ${id} --wait`),
  }),
  row("pump", { before: queue }),
  row("watch", { until: /managed_projects/ }),
  row("daemon", { until: /listening/ }),
  commandCase("herdr-dispatch server-watch --once"),
  row("install"),
  row("broker health"),
  row("broker snapshot"),
  row(`${WORKER} NEW`),
  row("broker tasks"),
  row("broker history"),
  ...["status", "read", "wait", "result"].map((verb) => row(`broker ${verb} --task-id NEW`, withWorker)),
];
