import { expect, test } from "vitest";
import { serve } from "../web/dashboard.js";
import { cluster, NATS } from "./support.js";

test.skipIf(!NATS)("a queued job is not running in any interface, and its wait is not its duration", async () => {
  const agent = { name: "a", command: ["true"], instances: { max_concurrent: 2 } };
  const { head, join } = await cluster([agent]);
  const [{ job: cancelled }, { job }] = [await head.json("trigger a --detach"), await head.json("trigger a --detach")];
  await head.cli(`cancel ${cancelled.id}`);
  const [manager, { origin, token }] = await Promise.all([head.manager(), serve(head)]);
  const get = (path) => fetch(`${origin}/${path}?token=${token}`);

  const counts = { runningJobs: 0, queuedJobs: 1, runningAgents: 0 };
  const agents = [{ status: "idle", runningCount: 0, queuedCount: 1 }];
  expect(await head.json("status")).toMatchObject({ fleet: { counts }, agents });
  expect((await head.cli("status")).stdout).toMatch(/0 jobs running, 1 queued.*\na +queued +0\/2, 1 queued/s);
  expect(await manager.getFleetStatus()).toMatchObject({ counts });
  expect(await manager.getAgentInfo()).toMatchObject(agents);
  expect(await (await get("api/overview")).json()).toMatchObject({ status: { counts }, agents });
  expect(await (await get("metrics")).text()).toMatch(/jobs_running\{agent="a"\} 0\n.*jobs_queued\{agent="a"\} 1\n/s);

  await join("w");
  const { endedAt } = await head.event("job.ended", 1);
  const { at: assignedAt } = await head.event("job.assigned");
  const durationSeconds = (Date.parse(endedAt) - Date.parse(assignedAt)) / 1000;
  expect((await head.json(`job ${job.id}`)).job).toMatchObject({ durationSeconds });
  for (const command of ["usage", "usage a"])
    expect((await head.json(command)).total).toMatchObject({ jobs: 2, durationSeconds });
});
