import { expect, test } from "vitest";
import { cluster, NATS } from "../cluster/support.js";
import { HELD } from "../support/sandbox.js";
import { CHROMIUM, openPage, textOf } from "./browser.js";
import { serve } from "./dashboard.js";

test.skipIf(!CHROMIUM || !NATS)(
  "a remote job is seen to wait, stream and be cancelled, under its worker's name",
  async () => {
    const { head, join } = await cluster([{ name: "a", command: HELD }]);
    const { job } = await head.json("trigger a --detach");
    const { main, card, confirm, visit } = await openPage(await serve(head), `#/jobs/${job.id}`);
    await textOf(main).toContain("It waits for a worker: no worker is online");
    await join("far-away");
    await textOf(card("Output")).toContain("waiting");
    await textOf(card("Details")).toContain("far-away");
    await confirm("Cancel job");
    expect(await head.event("job.ended")).toMatchObject({ status: "cancelled", worker: "far-away" });
    await visit("#/");
    await textOf(card("Workers")).toMatch(/far-away\s+online/);
  },
);
