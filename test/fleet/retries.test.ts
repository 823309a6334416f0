import { expect, test } from "vitest";
import { HELD, sandbox } from "../support/sandbox.js";

const FAILS_TWICE = [
  "sh",
  "-c",
  'cat >> prompts; echo >> prompts; echo run >> runs; [ "$(wc -l < runs)" -gt 2 ] || exit 75',
];
const retry = { max_attempts: 3, delay: "1s", exit_codes: [75] };
const fleetOf = (settings) =>
  sandbox({ agents: [{ name: "a", command: FAILS_TWICE, prompt: "the task", ...settings }] });

test("trigger stays with each retry: a new job, linked to the last, after a longer wait", async () => {
  const box = fleetOf({ retry });
  const { job, success } = await box.json("trigger a");
  const [starts, plans] = [box.events("job.started"), box.events("retry.planned")];
  expect([success, job.id, box.lines("prompts")]).toEqual([true, starts[2].jobId, Array(3).fill("the task")]);
  expect(starts.map(({ retryOf }) => retryOf)).toEqual([undefined, starts[0].jobId, starts[1].jobId]);
  for (const [index, { at, dueAt }] of plans.entries()) {
    expect(Date.parse(dueAt) - Date.parse(at)).toBeGreaterThanOrEqual(1000 * 2 ** index);
    expect(starts[index + 1].at >= dueAt).toBe(true);
  }
  expect((await box.cli(`why ${job.id}`)).stdout).toContain("is attempt 3 of 3");
});

test.each([
  ["by default", {}, 1],
  ["for another exit status", { retry: { ...retry, exit_codes: [1] } }, 1],
  ["past max_attempts", { retry: { ...retry, max_attempts: 2 } }, 2],
  ["after a timeout", { retry: { ...retry, exit_codes: [143] }, command: HELD, timeout: "1s" }, 1],
])("there is no retry %s", async (_, settings, jobs) => {
  const box = fleetOf(settings);
  expect([(await box.cli("trigger a")).exitCode, box.events("job.started").length]).toEqual([1, jobs]);
});

test("a retry outlives its supervisor, keeps its item, and holds its schedule back", async () => {
  const work_source = { command: ["printf", '{"id":1}\\n{"id":2}'] };
  const box = fleetOf({
    retry: { ...retry, delay: "2s", max_delay: "2s" },
    work_source,
    schedules: { s: { interval: "1s" } },
  });
  const { child } = await box.supervise();
  await box.event("retry.planned");
  child.kill("SIGKILL");
  await child;
  await box.supervise();
  await box.event("job.ended", 3);
  expect(box.events("job.started").map(({ trigger, workItems }) => `${trigger} ${workItems[0].id}`)).toEqual([
    "schedule 1",
    "retry 1",
    "retry 1",
    "schedule 2",
  ]);
});

test.each(["cancel", "Ctrl-C"])("%s drops a retry that is waiting", async (how) => {
  const box = fleetOf({ retry: { ...retry, delay: "1h" } });
  const trigger = box.cli("trigger a");
  const { jobId } = await box.event("retry.planned");
  expect((await box.json("status")).fleet.concerns).toMatchObject([{ kind: "retry", jobId }]);
  if (how === "cancel") await box.cli(`cancel ${jobId}`);
  else trigger.kill("SIGINT");
  expect([(await trigger).exitCode, box.events("retry.dropped").length, box.lines("runs").length]).toEqual([1, 1, 1]);
});

test("a schedule that keeps failing backs off, says so, and fires again once it is enabled", async () => {
  const box = fleetOf({ backoff: { after: 2, delay: "1h" }, schedules: { s: { interval: "1s" } } });
  await box.supervise();
  const { until } = await box.event("schedule.backed_off");
  expect((await box.json("schedules")).schedules).toMatchObject([
    { nextRunAt: until, backoff: { failures: 2, until } },
  ]);
  for (const command of ["status", "doctor", "why a/s"])
    expect((await box.cli(command)).stdout).toContain("a/s has backed off until");
  expect(box.lines("runs")).toHaveLength(2);
  await box.cli("schedules enable a/s");
  expect([(await box.event("job.ended", 2)).status, (await box.json("status")).fleet.concerns]).toEqual([
    "completed",
    [],
  ]);
});

test("a cancel of a failed job reaches the attempt that has begun since", async () => {
  const box = fleetOf({ retry, command: ["sh", "-c", `[ -e tried ] || { touch tried; exit 75; }; ${HELD[2]}`] });
  const trigger = box.cli("trigger a");
  const { jobId, nextJobId } = await box.event("retry.started");
  expect(await box.json(`cancel ${jobId}`)).toMatchObject({ jobId: nextJobId, terminationType: "graceful" });
  expect([(await trigger).exitCode, box.events("job.ended")[1].status]).toEqual([1, "cancelled"]);
});

test("a manual job gets all of its attempts though its schedule is disabled, and holds that schedule to nothing", async () => {
  const box = fleetOf({
    command: ["sh", "-c", "exit 75"],
    retry: { ...retry, max_attempts: 4, delay: "10ms" },
    backoff: { after: 1 },
    schedules: { s: { interval: "1h", enabled: false } },
  });
  await box.cli("trigger a --schedule s");
  expect(box.events("job.started").map(({ retry, schedule }) => `${retry.attempt} ${schedule}`)).toEqual([
    "1 s",
    "2 s",
    "3 s",
    "4 s",
  ]);
  expect([box.events("retry.dropped"), box.events("schedule.backed_off")]).toEqual([[], []]);
});
