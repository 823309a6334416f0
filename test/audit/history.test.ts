import { describe, expect, test } from "vitest";
import { computer } from "../support/computer.js";
import { HELD, HERDBOOK } from "../support/sandbox.js";

const HOSTILE = "\u001b]0;title\u0007\u001b[2J\u202e";

/** A schedule waits for a claim, runs and is cancelled. Another agent fails, and a task is dispatched. */
async function night() {
  const pc = computer();
  pc.repository("shop");
  pc.write("herdctl.yaml", {
    agents: [
      { name: "reviewer", command: HELD, working_directory: "shop", schedules: { hourly: { interval: "1h" } } },
      { name: "failing", command: ["sh", "-c", "echo no disk >&2; exit 3"] },
    ],
  });
  await pc.claimAs("lane", "shop");
  const { child } = await pc.supervise();
  await pc.fleetEvent("schedule.skipped");
  await pc.fleet("release shop --owner lane");
  const { jobId } = await pc.fleetEvent("job.started");
  await pc.cli("trigger failing");
  await pc.submit("monday");
  const cancel = pc.cli(`cancel ${jobId}`);
  await cancel;
  const entries = async (filters) => {
    const { stdout, stderr } = await pc.cli(`history --json ${filters}`.trim());
    expect(stderr).toBe("");
    return stdout.split("\n").filter(Boolean).map(JSON.parse);
  };
  const types = async (filters) => (await entries(filters)).map(({ type }) => type);
  return { pc, jobId, entries, types, supervisor: child, cancellerPid: cancel.pid };
}

test("history is one timeline, and each filter keeps exactly its events", async () => {
  const { pc, jobId, entries, types } = await night();
  const all = await entries("--all");
  const counts = [pc.events(), pc.claimEvents(), pc.ledger()].map(({ length }) => length);
  expect(["fleet", "claims", "dispatch"].map((name) => all.filter(({ ledger }) => ledger === name).length)).toEqual(
    counts,
  );
  expect(all.map(({ at }) => at)).toEqual(all.map(({ at }) => at).sort());
  expect(await entries("-n 7")).toEqual(all.slice(-7));

  const life = ["lease.claimed", "schedule.fired", "job.started", "job.stop_requested", "lease.released", "job.ended"];
  expect(await types(`--job ${jobId}`)).toEqual(life);
  expect(await types("reviewer")).toEqual(["agent.configured", "schedule.skipped", ...life]);
  expect(await types("--owner lane")).toEqual(["lease.claimed", "schedule.skipped", "lease.released"]);
  expect(await types("--workspace shop --type job")).toEqual(["job.started", "job.stop_requested", "job.ended"]);
  expect(await types("--agent failing --type job.ended,lease")).toEqual([
    "lease.claimed",
    "lease.released",
    "job.ended",
  ]);
  const delivery = await entries("--event monday");
  expect(delivery.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["task.submitted", "lease.claimed", "handler.ended", "lease.released"]),
  );
  expect(await entries("--workspace home/Work/site")).toEqual(delivery);
  expect(await entries("--workspace home/Work/docs")).toEqual([]);
  const [since, until] = [all[5].at, all[15].at];
  expect(await entries(`--since ${since} --until ${until}`)).toEqual(
    all.filter(({ at }) => at >= since && at <= until),
  );
  expect(await entries("--since 1h")).toEqual(all);

  // With no fleet in sight there are still the other two.
  const outside = await pc.cli("history --all --json", { cwd: "/" });
  expect(outside.stdout.split("\n").length).toBe(counts[1] + counts[2]);
});

test("why follows a job, a lease and a dispatch event across the ledgers", async () => {
  const { pc, jobId, cancellerPid } = await night();
  const [{ leaseId }] = pc.claimEvents();
  const job = await pc.json(`why ${jobId}`);
  expect(job.summary).toEqual(
    expect.arrayContaining([
      `${jobId} of reviewer ran because its schedule hourly came due.`,
      `It waited for the claim of "lane" (${leaseId}).`,
      `It was cancelled by \`herdbook cancel\` (pid ${cancellerPid}).`,
    ]),
  );
  expect(job.causes.slice(0, 3).map(({ type }) => type)).toEqual([
    "lease.claimed",
    "schedule.skipped",
    "lease.released",
  ]);
  expect((await pc.json(`why ${pc.events("job.started")[1].jobId}`)).summary.at(-1)).toBe(
    "It failed: The command exited with status 3: no disk.",
  );
  expect((await pc.json(`why ${leaseId}`)).summary).toContain("It kept these waiting: reviewer/hourly.");
  const event = await pc.json("why monday");
  expect([event.summary.at(-1), new Set(event.causes.map(({ ledger }) => ledger))]).toEqual([
    "It completed.",
    new Set(["dispatch", "claims"]),
  ]);

  await pc.submit("failing");
  expect((await pc.json("why failing")).error.message).toContain("Choose with --kind");
  expect((await pc.json("why failing --kind schedule")).summary).toEqual([
    "failing has no schedules, and runs only when it is triggered.",
  ]);
  expect((await pc.json("why nothing")).error.code).toBe("NOT_FOUND");
});

test("why gives every reason that a schedule is not running", async () => {
  const pc = computer();
  const schedules = {
    first: { interval: "1h" },
    second: { interval: "1h" },
    off: { interval: "1h", enabled: false },
    yearly: { cron: "@yearly" },
  };
  pc.write("herdctl.yaml", { agents: [{ name: "a", command: HELD, schedules }] });
  const why = async (name) => (await pc.cli(`why a/${name}`)).stdout;
  expect(await why("first")).toContain("The fleet has never been started");
  const { child } = await pc.supervise();
  const { jobId } = await pc.fleetEvent("job.started");
  expect(await why("first")).toContain(`a/first is running, as ${jobId}`);
  expect(await why("second")).toContain(`at max_concurrent (1), with ${jobId}`);
  expect(await why("off")).toContain("`enabled: false`");
  expect(await why("yearly")).toMatch(/next due at \d{4}-01-01 00:00:00/);
  await pc.cli("schedules disable a/second");
  expect(await why("second")).toContain("It was disabled by `herdbook schedules disable`");
  child.kill("SIGKILL");
  await child;
  expect(await why("yearly")).toContain(`The supervisor, pid ${child.pid}, died`);
  expect((await pc.json("why a/typo")).error.code).toBe("SCHEDULE_NOT_FOUND");
});

test("--at shows each ledger as it stood, by seq or by time, and says what it cannot show", async () => {
  const { pc, jobId, entries, supervisor } = await night();
  supervisor.kill("SIGKILL");
  pc.write("herdctl.yaml", "not: [valid");
  const [started] = await entries(`--job ${jobId} --type job.started`);
  for (const at of [started.seq, `fleet:${started.seq}`, started.at]) {
    const { fleet, agents, past } = await pc.json(`status --at ${at}`);
    expect([fleet.state, agents[0].currentJobId, past.seq]).toEqual(["running", jobId, started.seq]);
    expect(past.unrecorded).toContain("not recorded");
    expect((await pc.json(`jobs --at ${at}`)).jobs).toMatchObject([{ id: jobId, status: "running", finishedAt: null }]);
  }
  expect((await pc.json("status --at 2001-01-01")).agents).toEqual([]);
  const claims = await pc.ask(`claims --at ${started.at}`);
  expect([claims.data.claims, claims.meta.past.unrecorded]).toMatchObject([
    [{ job_id: jobId, live: true }],
    expect.stringContaining("Other people's processes"),
  ]);
  const [claimed] = await entries("--type handler.claimed");
  expect(await pc.call(`event status --event-id monday --at ${claimed.seq}`)).toMatchObject({
    state: "accepted",
    past: { seq: claimed.seq },
  });
  expect((await pc.call("event status --event-id monday --at 1")).stderr).toContain("had not been submitted by then");
});

test.each([
  ["status --at 999", "There is no commit 999"],
  ["status --at claims:1", "reads the fleet ledger"],
  ["jobs --at 2999-01-01", "in the future"],
  ["history --since 2027-02-30", "expected a time"],
  ["history --since 25:00", "expected a time"],
  ["history --since 1h --until 2h", "--since is later"],
  ["history --type job.finished", "job.ended"],
])("%s is a usage error", async (line, message) => {
  const pc = computer();
  pc.write("herdctl.yaml", { agents: [] });
  expect(await pc.cli(line)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
});

describe("streaming", () => {
  test("--follow shows ledgers that did not exist when it began, and ends quietly when its pipe closes", async () => {
    const pc = computer();
    pc.write("herdctl.yaml", { agents: [{ name: "a", command: ["true"], workspace_claim: "off" }] });
    await pc.cli("trigger a");
    const follower = pc.cli("history --follow");
    await expect.poll(() => follower.seen).toContain("job.ended");
    await pc.submit("monday");
    await expect.poll(() => follower.seen).toContain("monday: The computer-complete hop was accepted");
    expect(follower.seen.match(/lease\.claimed|job\.ended/g)).toEqual(["job.ended", "lease.claimed"]);
    follower.stdout.destroy();
    await pc.cli("trigger a");
    expect(await follower).toMatchObject({ exitCode: 0, stderr: "" });
  });

  test("no control sequence in a path, an id or a reason reaches the output", async () => {
    const pc = computer();
    pc.write(`odd${HOSTILE}\nline/file`);
    pc.write("herdctl.yaml", {
      agents: [
        { name: "a", command: ["sh", "-c", `echo '${HOSTILE}' >&2; exit 1`], working_directory: `odd${HOSTILE}\nline` },
      ],
    });
    await pc.cli("trigger a");
    await pc.fleet(["claim", `odd${HOSTILE}\nline`, "--owner", "lane\u202e", "--ttl", "1ms"]);
    await pc.submit("e", "note", "");
    await pc.call(["event", "reconcile", "--event-id", "e", "--confirmed", "--decision", "drop", "--reason", HOSTILE]);
    const ids = [pc.events("job.started")[0].jobId, pc.claimEvents().at(-1).leaseId, "e"];
    for (const line of ["history", "history --json", "doctor", "replay leases", ...ids.map((id) => `why ${id}`)]) {
      const { stdout } = await pc.run(HERDBOOK, line);
      expect(stdout, line).toMatch(/lane|dropped|failed/);
      expect(stdout, line).not.toMatch(/[^\P{Cc}\n]|\u202e|^line/mu);
    }
  });
});
