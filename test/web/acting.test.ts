import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { modelSandbox } from "../support/model-server.js";
import { sandbox } from "../support/sandbox.js";
import { CHROMIUM, openPage, textOf } from "./browser.js";
import { announced, scripted, serve, until } from "./dashboard.js";

const STEPS = scripted("steps", `echo first; ${until("next")}; echo second; ${until("go")}; echo third`, {
  schedules: { yearly: { cron: "@yearly" } },
});

describe.skipIf(!CHROMIUM)("in a browser", () => {
  test("a job is triggered, watched as it streams, cancelled and forked", async () => {
    const box = sandbox({ agents: [STEPS] });
    const { page, card, confirm, button } = await openPage(await serve(box), "#/agents/steps", { expected: /409/ });
    await confirm("Trigger", "Do the steps");
    await textOf(page.getByRole("log")).toBe("first\n");
    const { jobId, prompt } = await box.event("job.started");
    expect([prompt, await page.locator("h1").innerText()]).toEqual(["Do the steps", jobId]);
    box.write("next");
    await textOf(page.getByRole("log")).toBe("first\nsecond\n");

    await confirm("Fork");
    await textOf(page.getByRole("dialog").getByRole("alert")).toMatch(/steps.*(capacity|limit|concurren)/);
    expect(box.events("job.started")).toHaveLength(1);
    await page.keyboard.press("Escape");

    await confirm("Cancel job");
    await textOf(page.locator(".title .badge")).toBe("cancelled");
    expect(await box.event("job.ended")).toMatchObject({ jobId, status: "cancelled" });
    await textOf(card("Chain of causes")).toContain("job.stop_requested");
    expect(await button("Cancel job").count()).toBe(0);

    box.write("go");
    await confirm("Fork", "Once more");
    await textOf(page.getByRole("log")).toBe("first\nsecond\nthird\n");
    expect(await box.event("job.started", 1)).toMatchObject({ forkedFrom: jobId, prompt: "Once more" });
    await textOf(card("Details")).toContain(jobId);
    await textOf(page.locator(".title .badge")).toBe("completed");
  });

  test("a shell hook that outlasts its job can be cancelled", async () => {
    const box = sandbox({
      agents: [scripted("a", "true", { hooks: { after_run: [{ type: "shell", command: until("go") }] } })],
    });
    await box.cli("trigger a --detach");
    const { jobId } = await box.event("hook.started");
    const { confirm, button } = await openPage(await serve(box), `#/jobs/${jobId}`);
    await confirm("Cancel hooks");
    expect(await box.event("hook.ended")).toMatchObject({ status: "cancelled" });
    await expect.poll(() => button("Cancel hooks").count()).toBe(0);
  });

  test("a line shows before it ends, and a flood of one stream leaves the other", async () => {
    const flood = `for i in 1 2 3; do yes "$(printf %1000s $i)" | head -n 200 >&2; ${until("flood$i")}; done`;
    const script = `printf '\\r1 of 3\\r2 of 3'; ${until("next")}; printf '\\r3 of 3\\n'; ${until("go")}; ${flood}`;
    const box = sandbox({ agents: [scripted("bar", script)] });
    const { page, confirm } = await openPage(await serve(box), "#/agents/bar");
    await confirm("Trigger");
    const log = page.getByRole("log");
    await textOf(log).toBe("2 of 3\n");
    box.write("next");
    await textOf(log).toBe("3 of 3\n");
    for (const [index, file] of ["go", "flood1", "flood2"].entries()) {
      box.write(file);
      await expect.poll(async () => (await log.textContent()).split(`  ${index + 1}\n`).length).toBe(201);
    }
    const text = await log.textContent();
    expect(text.slice(0, 100)).toMatch(/^Earlier output is left out.*3 of 3/);
    expect(text.length).toBeLessThan(401_000);
  });

  test("a webhook's URL, its queue and a job's delivery are shown", async () => {
    const agent = { ...STEPS, schedules: { push: { type: "webhook" } } };
    const env = { HERDBOOK_WEBHOOK_SECRET: "made up" };
    const box = sandbox({ webhooks: { enabled: true, port: 0 }, agents: [agent] }, { env });
    const site = await announced(box.cli("start --web --web-port 0"));
    const url = `${(await box.event("webhooks.opened")).url}/steps/push`;
    const signature = `sha256=${createHmac("sha256", env.HERDBOOK_WEBHOOK_SECRET).update("<b>body</b>").digest("hex")}`;
    for (const id of ["one", "two"]) {
      const headers = { "x-github-delivery": id, "x-hub-signature-256": signature };
      await fetch(url, { method: "POST", body: "<b>body</b>", headers });
    }
    const { page, card } = await openPage(site, "#/agents/steps");
    await textOf(card("Webhooks")).toContain(url);
    await textOf(card("Webhooks")).toContain("1 waiting");
    await card("Jobs").getByRole("link").click();
    const delivery = page.getByRole("group", { name: "Webhook delivery" });
    await textOf(delivery).toBe("Webhook delivery");
    await delivery.click();
    await textOf(delivery).toMatch(/<b>body<\/b>.*one/s);
  });

  test("Claude Code's tool calls are folded, and its cost and conversation are shown", async () => {
    const agent = { name: "claude", runtime: "cli", allowed_tools: ["Bash"], workspace_claim: "off" };
    const { box, model } = await modelSandbox({ agents: [agent] });
    model.calls("Add", "Bash", { command: "expr 4000 + 242" }, "<b>Added.</b>");
    const { page, card, main, confirm } = await openPage(await serve(box), "#/agents/claude");
    await confirm("Trigger", "Add <i>these</i>");
    const log = page.getByRole("log");
    await textOf(log).toContain("<b>Added.</b>");
    expect(await log.getByText("4242", { exact: true }).isVisible()).toBe(false);
    await log.locator("summary", { hasText: "expr 4000" }).click();
    expect(await log.getByText("4242", { exact: true }).isVisible()).toBe(true);
    await textOf(main).toMatch(/Cost\s+\$0\.\d*[1-9]/);

    await main.getByRole("link", { name: "claude", exact: true }).click();
    await card("Chat sessions").getByRole("link", { name: "Add <i>these</i>" }).click();
    await textOf(card("Conversation")).toMatch(/Add <i>these<\/i>.*<b>Added\.<\/b>/s);
  });

  test("the keyboard alone finds an agent, switches its schedule, runs it and goes back in time", async () => {
    const box = sandbox({ agents: [STEPS] });
    const { page, card, button } = await openPage(await serve(box));
    const focusOn = async (target) => {
      await target.waitFor();
      for (let presses = 0; !(await target.evaluate((element) => element.matches(":focus"))); presses++) {
        expect(presses).toBeLessThan(40);
        await page.keyboard.press("Tab");
      }
      expect(await target.evaluate((element) => getComputedStyle(element).outlineStyle)).toBe("solid");
    };
    const press = async (target, key) => {
      await focusOn(target);
      await page.keyboard.press(key);
    };
    await press(button("Skip to the page"), "Enter");
    await press(card("Agents").getByRole("link", { name: "steps" }), "Enter");
    const toggle = page.getByRole("switch", { name: "yearly" });
    for (const [isOn, status] of [
      ["false", "disabled"],
      ["true", "idle"],
    ]) {
      await press(toggle, "Space");
      await expect.poll(() => toggle.getAttribute("aria-checked")).toBe(isOn);
      expect((await box.cli("schedules")).stdout).toMatch(new RegExp(`steps/yearly +${status}`));
    }
    await press(button("Run"), "Enter");
    await press(page.getByRole("dialog").getByRole("button", { name: "Run" }), "Enter");
    expect(await box.event("job.started")).toMatchObject({ schedule: "yearly" });
    await textOf(page.getByRole("log")).toBe("first\n");
    await press(page.getByRole("slider"), "ArrowLeft");
    await expect.poll(() => page.url()).toContain("?at=");
    await page.keyboard.press("End");
    await expect.poll(() => page.url()).not.toContain("at=");
  });

  test("the slider shows each page as it stood, read-only, and a link keeps the moment", async () => {
    const box = sandbox({ agents: [STEPS] });
    await box.cli("schedules disable steps/yearly");
    await box.cli("trigger steps --detach");
    const { jobId, at } = await box.event("job.started");
    for (const file of ["next", "go"]) box.write(file);
    await box.event("job.ended");
    await box.cli("schedules enable steps/yearly");

    const { page, main, card, button } = await openPage(await serve(box), `#/jobs/${jobId}?at=${at}`);
    await textOf(page.locator(".title .badge")).toBe("running");
    await textOf(main).toMatch(/read-only.*not recorded.*It was still running/s);
    for (const name of ["Cancel job", "Fork"]) expect(await button(name).isDisabled()).toBe(true);
    await main.getByRole("link", { name: "steps" }).click();
    const toggle = page.getByRole("switch");
    expect([await toggle.isChecked(), await toggle.isDisabled()]).toEqual([false, true]);
    expect(await button("Trigger").isDisabled()).toBe(true);

    await page.getByRole("link", { name: "jobs" }).click();
    await textOf(card("Newest first")).toContain("running");
    await page.getByRole("slider").fill("0");
    await textOf(card("Newest first")).toContain("No jobs yet");
    await button("Back to now").click();
    await textOf(card("Newest first")).toContain("completed");
    expect(await main.innerText()).not.toContain("read-only");
  });

  test("after a dropped connection it says so, and then catches up with nothing repeated", async () => {
    const token = "a-token-of-the-test's-choosing";
    const box = sandbox({ agents: [STEPS] }, { env: { HERDBOOK_WEB_TOKEN: token } });
    await box.cli("trigger steps --detach");
    const { jobId } = await box.event("job.started");
    const site = await serve(box);
    expect(site.child.seen).not.toContain(token);
    const { page, card } = await openPage({ ...site, token }, `#/jobs/${jobId}`, { expected: /net::ERR_/ });
    const connection = page.getByRole("status", { name: "Connection" });
    await textOf(connection).toBe("Connected");
    await textOf(page.getByRole("log")).toBe("first\n");

    site.child.kill("SIGKILL");
    await site.child;
    await textOf(connection).toBe("Reconnecting");
    for (const file of ["next", "go"]) box.write(file);
    await box.event("job.ended");
    await serve(box, `--port ${site.port}`);
    await textOf(connection).toBe("Connected");
    await textOf(card("Time")).toContain(`${jobId} completed`);
    await textOf(page.getByRole("log")).toBe("first\nsecond\nthird\n");
    await textOf(page.locator(".title .badge")).toBe("completed");
  });
});
