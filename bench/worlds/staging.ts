import { join } from "node:path";
import { systemHost } from "../../src/adapters/host.js";
import { isoTime } from "../../src/events/commit.js";
import type { FleetEvent } from "../../src/events/fleet.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { writeTranscripts } from "./transcripts.js";
import type { World } from "./world.js";

/** Records what would take a crash or another machine to bring about. */
export async function commitTo({ cwd }: World, events: FleetEvent[]): Promise<void> {
  await new FleetStore(systemHost, join(cwd, ".herdctl"), "bench").ledger.commit(() => events);
}

export function loseJobWithItem(world: World, itemId: string): Promise<void> {
  const [now, { self }] = [isoTime(Date.now()), systemHost.processes];
  const about = { jobId: `job-${now.slice(0, 10)}-${itemId.slice(-6)}`, agent: "tracker", cwd: world.cwd };
  return commitTo(world, [
    {
      type: "job.started",
      ...about,
      trigger: "manual",
      runtime: "command",
      workItems: [{ id: itemId }],
      process: self,
      watcher: self,
    },
    { type: "item.claimed", ...about, itemId },
    { type: "job.ended", ...about, status: "failed", reason: "lost", endedAt: now },
  ]);
}

/** Puts the world's SESSION back after it was deleted: the same seed gives the same transcript. */
export function restoreSession({ cwd, home }: World): void {
  writeTranscripts(join(cwd, "work/chat"), home, 1);
}
