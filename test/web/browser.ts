import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { findProgram } from "../../src/adapters/processes/find-program.js";

export const CHROMIUM = findProgram("chromium", process.env.PATH) ?? findProgram("chromium-browser", process.env.PATH);
if (!CHROMIUM && process.env.CI) throw new Error("chromium is not on PATH, and CI may not skip the tests that need it");

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
];
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

let launched: ReturnType<typeof chromium.launch> | undefined;
afterAll(async () => (await launched)?.close());

/** The test fails if the page asks another origin for anything, or logs an error that `expected` does not match. */
export async function openPage({ origin, token }, hash = "", { expected = /$^/, ...options } = {}) {
  launched ??= chromium.launch({ executablePath: CHROMIUM, args: FLAGS });
  const context = await (await launched).newContext({ timezoneId: "UTC", ...options });
  const page = await context.newPage();
  const faults = [];
  // A breach of the content security policy is logged as an error too.
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", ({ message }) => faults.push(message));
  context.on("request", (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults.filter((fault) => !expected.test(fault))).toEqual([]);
  });
  await page.goto(`${origin}/?token=${token}${hash}`);

  const main = page.getByRole("main");
  const tools = {
    page,
    main,
    card: (name) => page.getByRole("region", { name, exact: true }),
    button: (name) => page.getByRole("button", { name, exact: true }),
    /** Presses an action's button, and then the one in its dialog. */
    async confirm(name, prompt?) {
      await tools.button(name).click();
      const dialog = page.getByRole("dialog");
      if (prompt) await dialog.getByLabel("Prompt").fill(prompt);
      await dialog.getByRole("button", { name, exact: true }).click();
    },
    /** Resolves once all of that page has loaded. */
    async visit(target) {
      await page.evaluate(async (next) => {
        if (location.hash === next) return;
        location.hash = next;
        await new Promise((resolve) => addEventListener("hashchange", () => requestAnimationFrame(resolve)));
      }, target);
      await page.locator("h1").waitFor();
      await expect.poll(() => page.locator("[aria-busy=true]").count()).toBe(0);
    },
  };
  return tools;
}

export const textOf = (locator) => expect.poll(() => locator.innerText());
