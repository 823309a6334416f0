import { describe, expect, test } from "vitest";
import { FLEET } from "../support/occupancy.js";
import { collect, HELD, isAlive, sandbox } from "../support/sandbox.js";
import { mockService } from "../support/services.js";

const shell = (command, more = {}) => ({ type: "shell", command, ...more });
const RECORD = shell("cat >> payloads; echo >> payloads");
const fleetOf = (settings, options?) =>
  sandbox({ agents: [{ name: "a", command: ["echo", "hello"], ...settings }] }, options);
const payloads = (box) => box.lines("payloads").map((line) => JSON.parse(line));
const hookEnds = (box) => box.events("hook.ended").map(({ status }) => status);
const killGroup = ({ pid }) => process.kill(-pid, "SIGKILL");

describe("every way that a job starts or ends", () => {
  test("a manual, a forked and a scheduled job give their hooks the same payload, and their metadata", async () => {
    const command = ["sh", "-c", `echo '{"notify":true,"job":"'$HERDBOOK_JOB_ID'"}' > metadata.json; echo hello`];
    const hooks = { after_run: [{ ...RECORD, when: "metadata.notify" }], on_error: [shell("touch wrong")] };
    const box = fleetOf({ command, hooks, identity: { name: "Scout" }, schedules: { s: { interval: "1h" } } });
    const manager = await box.manager();
    const { jobId } = await manager.trigger("a", undefined, { wait: true });
    await manager.forkJob(jobId, { wait: true });
    await manager.start();
    await box.event("hook.ended", 2);
    await manager.stop();
    expect(payloads(box)).toMatchObject(
      box.events("job.started").map(({ jobId: id }) => ({
        event: "completed",
        job: { id, agentId: "a", durationMs: expect.any(Number) },
        result: { success: true, output: "hello\n" },
        agent: { id: "a", name: "Scout" },
        metadata: { job: id },
      })),
    );
    expect([
      payloads(box)[2].job.scheduleName,
      box.exists("wrong"),
      box.exists(`.herdctl/jobs/${jobId}/hooks.json`),
    ]).toEqual(["s", false, false]);
  });

  test.each([
    ["failed", "error", { command: ["false"] }, true],
    ["failed", "not_started", { denied_tools: ["Bash"] }, true],
    ["timeout", "timeout", { command: HELD, timeout: "1s" }, true],
    ["cancelled", "cancelled", { command: HELD }, false],
    ["failed", "lost", { command: HELD }, true],
  ])("%s (%s)", async (event, reason, settings, isError) => {
    const box = fleetOf({
      ...settings,
      hooks: { after_run: [RECORD], on_error: [shell('echo "$HERDBOOK_EVENT" > alarm')] },
    });
    await box.cli("trigger a --detach");
    const { jobId, process: wrapper } = await box.event("job.started");
    if (reason === "cancelled") await box.cli(`cancel ${jobId}`);
    if (reason === "lost") {
      await expect.poll(() => box.exists("starts")).toBe(true);
      killGroup(wrapper);
    }
    await box.event("hook.ended", isError ? 1 : 0);
    expect(payloads(box)).toMatchObject([{ event, result: { success: false, reason } }]);
    expect(box.lines("alarm")).toEqual(isError ? [event] : []);
  });
});

test("on_events, when and continue_on_error choose hooks, and each choice is on record", async () => {
  const after_run = [
    shell("touch 0", { on_events: ["failed"] }),
    shell("touch 1", { when: "metadata.stale" }),
    shell("echo no >&2; exit 3", { name: "gate", continue_on_error: false }),
    shell("touch 3"),
  ];
  const box = fleetOf({ hooks: { after_run } });
  box.write("metadata.json", { stale: true });
  const { exitCode, stderr } = await box.cli("trigger a");
  expect([exitCode, hookEnds(box), ["0", "1", "3"].filter(box.exists)]).toEqual([
    0,
    ["skipped", "failed", "skipped"],
    [],
  ]);
  expect(stderr).toContain("gate (shell) failed: it exited with status 3");
  const { jobId } = await box.event("job.started");
  expect((await box.cli(`why ${jobId}`)).stdout).toMatch(/`when` does not hold[\s\S]*continue_on_error: false/);
  expect((await box.json("status")).fleet.concerns).toMatchObject([{ kind: "hook", jobId }]);
  expect((await box.cli("doctor")).stderr).toContain("Failed: hooks");
});

test("a metadata file that is not JSON fails the hook that asks about it", async () => {
  const box = fleetOf({
    command: ["sh", "-c", "echo '{oops' > out.json"],
    metadata_file: "out.json",
    hooks: { after_run: [shell("true", { when: "metadata.x" })] },
  });
  expect((await box.cli("trigger a")).stderr).toContain("its metadata file is not a JSON object");
});

test("a hook that failed is in the log's history of errors", async () => {
  const manager = await fleetOf({ command: ["true"], hooks: { after_run: [shell("true"), shell("false")] } }).manager();
  await manager.trigger("a", undefined, { wait: true });
  await manager.stop();
  for (const agentName of [undefined, "a"]) {
    const stream = manager.streamLogs({ level: "error", agentName });
    await manager.stop();
    expect(await collect(stream)).toMatchObject([{ level: "error", data: { event: "hook.ended" } }]);
  }
});

test("output reaches a shell hook as data, and a hook that overruns is stopped with its children", async () => {
  const words = "$(touch pwned) `touch pwned`; touch pwned";
  const box = fleetOf({
    command: ["echo", words],
    hooks: { after_run: [RECORD, shell("sleep 60 & echo $! > child; wait", { timeout: 500 })] },
  });
  await box.cli("trigger a");
  expect([payloads(box)[0].result.output, box.exists("pwned")]).toEqual([`${words}\n`, false]);
  expect([box.events("hook.ended")[1].detail, isAlive(Number(box.read("child")))]).toEqual([
    "it ran past its timeout of 0.5s",
    false,
  ]);
});

describe("when the supervisor is killed", () => {
  const HELD_HOOK = shell("echo ran >> hook-runs; until [ -e go-hook ]; do sleep 0.02; done");
  const scheduled = (after_run) =>
    fleetOf({ command: HELD, hooks: { after_run }, schedules: { s: { interval: "1h" } } });
  async function killed(box, until) {
    const { child } = await box.supervise();
    await expect.poll(() => box.exists(until)).toBe(true);
    child.kill("SIGKILL");
    await child;
  }

  test("a hook that was due runs under the next, with the config that its job had", async () => {
    const box = scheduled([RECORD]);
    await killed(box, "starts");
    box.write("go");
    box.write("herdctl.yaml", { agents: [] });
    await box.supervise();
    await box.event("hook.ended");
    expect([hookEnds(box), payloads(box).length]).toEqual([["succeeded"], 1]);
  });

  test.each(["succeeded", "lost"])("one that was running is not run again, and is recorded as %s", async (status) => {
    const box = scheduled([HELD_HOOK, RECORD]);
    box.write("go");
    await killed(box, "hook-runs");
    if (status === "lost") killGroup((await box.event("hook.started")).process);
    await box.supervise();
    box.write("go-hook");
    await box.event("hook.ended", 1);
    expect([hookEnds(box), box.lines("hook-runs")]).toEqual([[status, "succeeded"], ["ran"]]);
  });

  test("a shell hook waits for a party that has claimed its workspace meanwhile", async () => {
    const box = fleetOf({
      command: HELD,
      working_directory: ".",
      hooks: { after_run: [RECORD] },
      schedules: { s: { interval: "1h" } },
    });
    await killed(box, "starts");
    box.write("go");
    await expect.poll(async () => (await box.run(FLEET, "claim . --owner person")).exitCode).toBe(0);
    await box.supervise();
    expect([(await box.event("hook.ended")).detail, box.exists("payloads")]).toEqual([
      'it waits for the claim of "person"',
      false,
    ]);
    await box.run(FLEET, "release . --owner person");
    expect((await box.event("hook.ended", 1)).status).toBe("succeeded");
  });
});

test("a shell hook takes the workspace's lease even where its job could not start, and so had none", async () => {
  const hooks = { on_error: [shell("true")] };
  const box = sandbox(
    { agents: [{ name: "a", runtime: "cli", working_directory: ".", hooks }] },
    { env: { PATH: "" } },
  );
  await box.cli("trigger a");
  expect(await box.event("job.ended")).toMatchObject({ reason: "not_started" });
  expect((await box.event("hook.started")).lease).toBeDefined();
});

test("a schedule waits for its shell hook, which holds the workspace and outlives a stop", async () => {
  const hooks = { after_run: [shell("until [ -e go ]; do sleep 0.02; done")] };
  const box = fleetOf({ working_directory: ".", hooks, schedules: { s: { interval: "1s" } } });
  await box.supervise();
  expect(await box.event("schedule.skipped")).toMatchObject({ reason: "already_running" });
  expect((await box.run(FLEET, "claim . --owner person")).exitCode).not.toBe(0);
  await box.cli("stop --timeout 0");
  box.write("go");
  expect([(await box.event("hook.ended")).status, box.events("job.started").length]).toEqual(["succeeded", 1]);
});

test("a job keeps its agent's slot until its shell hook has ended", async () => {
  const hooks = { after_run: [shell("until [ -e go ]; do sleep 0.02; done")] };
  const box = fleetOf({ hooks, schedules: { s: { interval: "1h" } } });
  const { job } = await box.json("trigger a --detach");
  await box.event("hook.started");
  await box.supervise();
  expect(await box.event("schedule.skipped")).toMatchObject({ reason: "max_concurrent", running: [job.id] });
  expect((await box.cli("why a/s")).stdout).toContain(`max_concurrent (1), with ${job.id}`);
  box.write("go");
  await box.event("job.started", 1);
});

test("a token that a job prints does not reach a service, nor one in a hook's command `config show`", async () => {
  const service = await mockService();
  const hooks = { after_run: [{ type: "webhook", url: service.url }, shell(": literal-secret")] };
  const command = ["sh", "-c", 'echo "out $NPM_TOKEN $PLACE"; echo "err $NPM_TOKEN" >&2; exit 1'];
  const box = fleetOf({ command, hooks }, { env: { NPM_TOKEN: "made-up-secret", PLACE: "ordinary-words" } });
  await box.cli("trigger a");
  expect(service.requests[0].body.result).toMatchObject({
    output: "out (hidden) ordinary-words\n",
    error: expect.stringMatching(/err \(hidden\)$/),
  });
  expect((await box.cli("config show --json")).stdout).toContain('"command":"(hidden)"');
});

test("a token cannot be filled in where its variable's name belongs", async () => {
  const hooks = { after_run: [{ type: "slack", channel_id: "C1", bot_token_env: "${BOT}" }] };
  const { stderr } = await fleetOf({ hooks }, { env: { BOT: "made_up_secret" } }).cli("trigger a");
  expect([stderr.includes("Write BOT, without"), stderr.includes("made_up_secret")]).toEqual([true, false]);
});

describe("services", () => {
  const MENTIONS = "@everyone <!channel> <@U123> <@&42> ``` https://example.invalid";
  async function notifying(hook, answer?) {
    const service = await mockService(answer);
    const command = ["sh", "-c", 'echo "$0"; head -c 50000 /dev/zero | tr "\\0" x', MENTIONS];
    const env = { SLACK_BOT_TOKEN: "xoxb-made-up", DISCORD_BOT_TOKEN: "discord-made-up", KEY: "key-made-up" };
    return { service, box: fleetOf({ command, hooks: { after_run: [hook(service.url)] } }, { env }) };
  }
  const chat = (type) => (api_url) => ({ type, channel_id: "123456789012345678", api_url });

  test("a webhook gets the payload and its headers, again after a 429 and no sooner than asked", async () => {
    const { service, box } = await notifying((url) => ({
      type: "webhook",
      url: `${url}/in`,
      method: "PUT",
      headers: { "X-Key": "${KEY}" },
    }));
    service.next.push([429, {}, { "retry-after": "1" }]);
    await box.cli("trigger a");
    const [first, second] = service.requests;
    expect(second).toMatchObject({
      method: "PUT",
      headers: { "x-key": "key-made-up", "idempotency-key": first.headers["idempotency-key"] },
      body: { event: "completed" },
    });
    expect([second.at - first.at >= 990, hookEnds(box)]).toEqual([true, ["succeeded"]]);
  });

  test.each([500, 307])("a webhook that answers %i is not asked again", async (status) => {
    const { service, box } = await notifying(
      (url) => ({ type: "webhook", url }),
      () => [status, {}, { location: "/elsewhere" }],
    );
    await box.cli("trigger a");
    expect([service.requests.length, box.events("hook.ended")[0].detail]).toEqual([
      1,
      `the webhook answered ${status}`,
    ]);
  });

  test("Discord gets an embed within its limits that can mention nobody, with one nonce for every attempt", async () => {
    const { service, box } = await notifying(chat("discord"));
    service.next.push([502], [429, { retry_after: 0.1 }, { "retry-after": "0.1" }]);
    await box.cli("trigger a");
    const { url, headers, body } = service.requests[2];
    expect([url.pathname, headers.authorization]).toEqual([
      "/channels/123456789012345678/messages",
      "Bot discord-made-up",
    ]);
    expect(body).toMatchObject({
      allowed_mentions: { parse: [] },
      enforce_nonce: true,
      nonce: service.requests[0].body.nonce,
    });
    const [{ description }] = body.embeds;
    expect([
      body.content,
      body.nonce.length <= 25,
      description.length <= 4096,
      description.match(/```/g).length,
    ]).toEqual([undefined, true, true, 4]);
  });

  test("Slack gets escaped text, and its refusal with status 200 is a failure", async () => {
    const { service, box } = await notifying(chat("slack"), () => [200, { ok: false, error: "channel_not_found" }]);
    await box.cli("trigger a");
    const [{ url, headers, body }] = service.requests;
    expect([url.pathname, headers.authorization, body.link_names, body.parse]).toEqual([
      "/chat.postMessage",
      "Bearer xoxb-made-up",
      false,
      "none",
    ]);
    expect([body.text.includes("&lt;!channel&gt;"), /[<>]/.test(body.text), body.text.length < 4000]).toEqual([
      true,
      false,
      true,
    ]);
    expect(box.events("hook.ended")).toMatchObject([
      { status: "failed", detail: "Slack refused it (channel_not_found)" },
    ]);
  });

  test("a missing token fails the hook by name, and doctor says so beforehand", async () => {
    const { service, box } = await notifying((url) => ({ ...chat("slack")(url), bot_token_env: "OTHER_TOKEN" }));
    expect((await box.cli("doctor")).stdout).toContain("a: OTHER_TOKEN is not set");
    expect([(await box.cli("trigger a -q")).stderr, service.requests]).toEqual([
      expect.stringContaining("OTHER_TOKEN was not set"),
      [],
    ]);
  });
});
