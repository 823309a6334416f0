import { createHmac } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.js";

const SECRET = "a made-up secret";
const COUNTS_RUNS = ["sh", "-c", "cat >> runs; echo >> runs"];

const dying = (box, args, text) =>
  box.cli(args, {
    env: { ...box.env, NODE_OPTIONS: `-r ${join(ROOT, "test/support/die-at-start.cjs")}`, DIE_AT_START: text },
  });
const reasons = (box) => box.events("job.ended").map(({ reason }) => reason);

async function post(box, deliveryId) {
  const body = JSON.stringify(deliveryId);
  const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
  const headers = { "x-github-delivery": deliveryId, "x-hub-signature-256": signature };
  const { url } = box.events("webhooks.opened").at(-1);
  return (await (await fetch(`${url}/a/push`, { method: "POST", body, headers })).json()).status;
}

test("an accepted delivery goes back to the front of the queue, and runs once", async () => {
  const command = ["sh", "-c", "cat >> runs; until [ -e go ]; do sleep 0.02; done"];
  const agents = [{ name: "a", command, schedules: { push: { type: "webhook" } } }];
  const box = sandbox({ webhooks: { enabled: true, port: 0 }, agents }, { env: { HERDBOOK_WEBHOOK_SECRET: SECRET } });
  const killed = dying(box, "start", '"deliveryId":"d2"');
  await box.event("webhooks.opened");
  for (const id of ["d1", "d2", "d3"]) expect(await post(box, id)).toBe("accepted");
  box.write("go");
  expect((await killed).signal).toBe("SIGKILL");

  await box.supervise();
  await box.event("job.ended", 3);
  const starts = box.events("job.started");
  expect(starts.map(({ deliveryId }) => deliveryId)).toEqual(["d1", "d2", "d2", "d3"]);
  expect(reasons(box)).toEqual(["success", "not_started", "success", "success"]);
  expect(Array.from(box.read("runs").matchAll(/"deliveryId": ?"(d\d)"/g), ([, id]) => id)).toEqual(["d1", "d2", "d3"]);
  expect(await post(box, "d2")).toBe("duplicate");
  expect((await box.cli(`why ${starts[1].jobId}`)).stdout).toContain("Its delivery went back to the queue.");
});

test("a retry is offered again as the same attempt, and keeps its item", async () => {
  const box = sandbox({
    agents: [
      {
        name: "a",
        command: ["sh", "-c", "echo run >> runs; exit 75"],
        retry: { max_attempts: 3, delay: "10ms", exit_codes: [75] },
        work_source: { command: ["echo", '{"id":"T-1"}'] },
        schedules: { s: { interval: "1h" } },
      },
    ],
  });
  expect((await dying(box, "start", "retryOf")).signal).toBe("SIGKILL");
  await box.supervise();
  await box.event("job.ended", 3);
  expect(box.events("job.started").map(({ retry, workItems }) => `${retry.attempt} ${workItems[0].id}`)).toEqual([
    "1 T-1",
    "2 T-1",
    "2 T-1",
    "3 T-1",
  ]);
  expect(box.lines("runs")).toHaveLength(3);
});

test("a schedule's occurrence is offered again, and counts as no failure", async () => {
  const backoff = { after: 1, delay: "1h" };
  const box = sandbox({
    agents: [{ name: "a", command: COUNTS_RUNS, prompt: "once", backoff, schedules: { s: { interval: "1h" } } }],
  });
  await dying(box, "start", "schedule.fired");
  await box.supervise();
  const { jobId } = await box.event("job.ended", 1);
  expect([reasons(box), box.lines("runs")]).toEqual([["not_started", "success"], ["once"]]);
  expect(box.events("job.started").map(({ trigger }) => trigger)).toEqual(["schedule", "schedule"]);
  expect([box.events("schedule.fired").length, box.events("schedule.backed_off")]).toEqual([1, []]);
  expect((await box.cli(`why ${jobId}`)).stdout).toContain("whose start was interrupted before its program ran");
});

test("a manual job whose caller was killed is not started later by anybody else", async () => {
  const box = sandbox({ agents: [{ name: "a", command: COUNTS_RUNS }] });
  await dying(box, "trigger a", "manual");
  await box.supervise();
  expect(await box.event("job.ended")).toMatchObject({ reason: "not_started", wasInterrupted: true });
  expect([box.events("retry.planned"), box.exists("runs")]).toEqual([[], false]);
});
