import { systemHost } from "../../src/adapters/host.js";
import { isoTime } from "../../src/events/commit.js";
import { serve, wordsOf } from "../processes.js";
import { pastMoments } from "../worlds/history.js";
import { commitTo } from "../worlds/staging.js";
import { worldOf } from "../worlds/world.js";
import { againstNode, probe } from "./rows.js";

const TOKEN = "the-benchmark-token";
const PAGE = ["/api/frame", "/api/overview"];

export async function dashboard(): Promise<void> {
  const world = await worldOf({ agents: 1000, events: 1e6 });
  const place = { cwd: world.cwd, env: { ...world.env, HERDBOOK_WEB_TOKEN: TOKEN } };
  const { found: origin } = await serve(place, wordsOf("herdbook web --port 0"), /(http:\/\/[^/]+)/);
  const get = (name: string, paths: string[], query = "") =>
    probe(world, name, ".herdctl", ...paths.map((path) => `${origin}${path}?token=${TOKEN}${query}`));
  const moments = pastMoments();
  const slide = () => get("download", PAGE, `&at=${isoTime(moments.next().value)}`)();

  await againstNode("The overview, 1,000 agents and 1,000,000 events: stopped", 3, 21, get("download", PAGE));
  // Readers then see a running fleet, and no agent can come due and start.
  const process = systemHost.processes.self;
  await commitTo(world, [{ type: "supervisor.started", process, checkIntervalMs: 1000 }]);
  await againstNode("The overview: running", 3, 21, get("download", PAGE));
  await againstNode("The overview: right after a new event", 3, 21, get("downloadAfterEvent", PAGE));
  await againstNode("A slider move, to a moment not asked for before", 15, 21, slide);
  await againstNode("/metrics", undefined, 11, get("download", ["/metrics"]));
  await commitTo(world, [{ type: "supervisor.stopped", process, reason: "stopped" }]);
}
