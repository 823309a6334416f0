import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { computer, shell } from "../support/computer.js";
import { ROOT, sandbox } from "../support/sandbox.js";
import { CHROMIUM, openPage, PHONE, textOf } from "./browser.js";
import { scripted, serve } from "./dashboard.js";

const MARKUP = `<img src=x onerror=alert(1)><b>${"long".repeat(30)}</b>`;
const SECTIONS = ["overview", "jobs", "workspaces", "dispatch", "usage", "history"].map((name) => `#/${name}`);

const openFixture = async (name, hash?) =>
  openPage(await serve(sandbox(), `--port 0 --fixture ${join(ROOT, "fixtures", name)}`), hash);

describe.skipIf(!CHROMIUM)("in a browser", () => {
  test("every page, now and in the past, keeps markup as text and fits a phone", async () => {
    const box = computer({ tasks: { odd: shell("exit 3", { scope: MARKUP }) } });
    const schedules = { [MARKUP]: { cron: "@yearly" } };
    const agent = scripted("echo", "cat; exit 1", { description: MARKUP, prompt: MARKUP, schedules });
    box.write("herdctl.yaml", { fleet: { name: MARKUP }, agents: [agent] });
    box.repository("held");
    await Promise.all([box.cli("trigger echo --wait"), box.submit("e1", "odd"), box.claimAs(MARKUP, "held")]);
    const { jobId } = await box.fleetEvent("job.ended");
    const shown = {
      "#/overview": MARKUP,
      "#/jobs": jobId,
      [`#/jobs/${jobId}`]: MARKUP,
      "#/agents/echo": MARKUP,
      "#/workspaces": MARKUP,
      "#/dispatch": "Handler\nfailed",
      "#/dispatch/e1": MARKUP,
      "#/usage": "Jobs by day",
      "#/history": MARKUP,
    };
    const { page, main, visit } = await openPage(await serve(box), `#/jobs/${jobId}`, PHONE);
    await textOf(page.getByRole("log")).toContain(MARKUP);
    for (const moment of ["", `?at=${new Date().toISOString()}`]) {
      for (const [hash, text] of Object.entries(shown)) {
        await visit(hash + moment);
        await textOf(main).toContain(text);
        expect(await page.locator("b, img[src=x], .fault").count(), hash).toBe(0);
        expect(await page.evaluate(() => document.documentElement.scrollWidth), hash).toBe(PHONE.viewport.width);
      }
    }
  });

  test("a fixture shows what needed attention, and nothing can be changed", async () => {
    const hop = await openFixture("uncertain-hop");
    await hop.card("Needs attention").getByRole("link", { name: "Open event" }).first().click();
    await textOf(hop.card("Hops")).toContain("delivery unknown");
    await textOf(hop.page.locator(".title .badge")).toBe("delivery unknown");

    const { page, main, card, button, visit } = await openFixture("collision");
    await textOf(main).toContain("A fixture, read-only");
    await card("Needs attention").getByRole("link", { name: "Open workspaces" }).first().click();
    await textOf(main).toMatch(/collision.*Parties/s);
    await visit("#/overview");
    await card("Agents").getByRole("link").first().click();
    expect(await button("Trigger").isDisabled()).toBe(true);
    const answer = await page.request.post(page.url().replace("/?", "/api/cancel?"), { data: { jobId: "x" } });
    expect((await answer.json()).error.code).toBe("READ_ONLY");
  });

  test("history is filtered by what is typed, and a time leads to its moment", async () => {
    const { page, card, main } = await openFixture("format-1", "#/history");
    const type = page.getByRole("searchbox", { name: "Type" });
    await type.fill("job.ended");
    await type.press("Enter");
    const types = async () => [...new Set(await card("Newest first").locator("li code").allInnerTexts())];
    await expect.poll(types).toEqual(["job.ended"]);
    await card("Newest first").getByRole("button").last().click();
    await textOf(main).toContain("As it stood at");
    await expect.poll(() => card("Newest first").getByRole("listitem").count()).toBe(1);
    await expect.poll(() => page.url()).toMatch(/#\/history\?type=job.ended&at=/);
  });

  test("a typed moment applies on Enter, only a past one counts, and the slider keeps its scale", async () => {
    const box = sandbox({ agents: [scripted("echo", "true")] });
    const [site] = await Promise.all([serve(box), box.cli("trigger echo --wait")]);
    const { page, main, visit, button } = await openPage(site, "", { locale: "en-US" });
    for (const at of ["yesterday", "2999-01-01T00:00:00Z"]) {
      await visit(`#/overview?at=${at}`);
      await textOf(main).toContain(`at=${at} is ignored`);
      expect(await main.innerText()).not.toContain("As it stood");
    }
    const field = page.getByLabel("Exact moment");
    await field.pressSequentially("01022020");
    expect(await main.innerText()).not.toContain("As it stood");
    await field.press("Enter");
    await textOf(main).toMatch(/As it stood at 2020-01-02.*No agents had been recorded/s);

    await button("Back to now").click();
    const slider = page.getByRole("slider");
    await slider.press("ArrowLeft");
    await page.clock.setFixedTime(Date.now() + 60_000);
    for (const step of ["498", "497"]) {
      await slider.press("ArrowLeft");
      await page.evaluate(() => new Promise(requestAnimationFrame));
      expect(await slider.inputValue()).toBe(step);
    }
  });

  test("with no fleet each page says what is missing, in the system's theme or the chosen one", async () => {
    const options = { expected: /404/, colorScheme: "dark" };
    const { page, main, visit, button } = await openPage(await serve(sandbox()), "", options);
    // Workspaces shows the whole machine, where other tests' agents may be at work.
    for (const hash of [...SECTIONS.filter((name) => name !== "#/workspaces"), "#/jobs/%E0", "#/nowhere"]) {
      await visit(hash);
      await textOf(main.locator(".empty strong").first()).toMatch(/^No|no such page/);
    }
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    expect(await background()).toBe("rgb(16, 20, 19)");
    await button("Switch between light and dark").click();
    await page.reload();
    await expect.poll(background).toBe("rgb(246, 246, 243)");
  });

  test("among 1,000 agents a failing one comes first, and any is found by name", async () => {
    const agents = Array.from({ length: 1000 }, (_, index) => scripted(`agent-${index}`, "exit 1"));
    const box = sandbox({ agents });
    await box.cli("trigger agent-777 --wait");
    const { page, card } = await openPage(await serve(box));
    const names = () => card("Agents").locator("td:first-child").allInnerTexts();
    await textOf(card("Agents")).toContain("990 left");
    expect((await names())[0]).toBe("agent-777");
    await page.getByRole("searchbox", { name: "Find an agent" }).pressSequentially("t-512");
    await expect.poll(names).toEqual(["agent-512"]);
  });
});
