import { expect, test } from "vitest";
import { NATS } from "../cluster/support.js";
import { modelSandbox } from "../support/model-server.js";
import { patternOf, shapeOf } from "./claimed-output.js";
import { PAGES } from "./pages.js";
import { RUNNERS } from "./runners.js";
import { SCENES } from "./scenes.js";
import { openTerminal } from "./terminal.js";

test.each(PAGES.filter(({ path, blocks }) => blocks.length > 0 && (NATS || path !== "docs/cluster.md")))(
  "$path runs as it is written",
  async ({ path, blocks }) => {
    const { box, model } = await modelSandbox(undefined);
    const stage = { box, model, terminal: openTerminal(box) };
    const scene = { ...stage, ...(await SCENES[path]?.(stage)) };
    for (const { language, code, place } of blocks) {
      try {
        const run = scene.runners?.[language] ?? RUNNERS[language];
        expect(run, `a way to run a "${language}" block, in runners.ts or scenes.ts`).toBeDefined();
        await run(code, scene);
      } catch (error) {
        error.message = `${place}: ${error.message}`;
        throw error;
      }
    }
  },
  120_000,
);

test("claimed output may differ in ids, times and what is left out, and in nothing else", () => {
  const claimed = patternOf("job-2027-01-05-aaaaaa completed after 14s\n…\n1 job\n");
  expect(shapeOf("job-2028-02-06-b3b3b3 completed after 1m 2s\none\ntwo\n1 job\n")).toMatch(claimed);
  for (const wrong of ["failed after 2s\n1 job\n", "completed after 2s\n2 job\n", "completed after 2s\n1 job\nmore\n"])
    expect(shapeOf(`job-2028-02-06-b3b3b3 ${wrong}`)).not.toMatch(claimed);
});
