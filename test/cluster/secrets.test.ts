import { describe, expect, test } from "vitest";
import { mockService } from "../support/services.js";
import { cluster, NATS } from "./support.js";

describe.skipIf(!NATS)("a worker", () => {
  test("sends no secret, though it is printed in two goes, and reports the job's own metadata", async () => {
    const service = await mockService();
    const script = `printf 'start %.9s' "$NPM_TOKEN"; until [ -e go ]; do sleep 0.02; done; echo "$NPM_TOKEN" | cut -c10-
      echo "$NPM_TOKEN" >&2; echo '{"ok":1}' > "$HERDBOOK_METADATA_FILE"`;
    const hooks = { after_run: [{ type: "webhook", url: service.url }] };
    const { head, join } = await cluster([{ name: "a", command: ["sh", "-c", script], hooks }]);
    const box = await join("w", { env: { NPM_TOKEN: "made-up-secret" } });
    const trigger = head.cli("trigger a");
    const { jobId } = await head.event("job.started");
    const arrived = (name) => head.lines(`.herdctl/jobs/${jobId}/${name}`);
    await expect.poll(() => arrived("stdout")).toEqual(["start "]);
    box.write("go");
    await trigger;
    expect([arrived("stdout"), arrived("stderr")]).toEqual([["start **************"], ["**************"]]);
    expect(box.read(`.herdctl/workers/w/jobs/${jobId}/stdout`)).toBe("start made-up-secret\n");
    expect(service.requests[0].body).toMatchObject({ result: { output: "start (hidden)\n" }, metadata: { ok: 1 } });
  });

  test("keeps the tokens of the coordinator's hooks from a model, and gives it work items as inert text", async () => {
    const { url } = await mockService();
    const slack = { type: "slack", channel_id: "C1", bot_token_env: "BOT", api_url: url };
    const { head, join } = await cluster([
      { name: "local", runs_on: "off", command: ["true"], hooks: { on_error: [slack] } },
      {
        name: "a",
        runtime: "cli",
        work_source: { command: ["echo", '{"id":"1","title":"See @.env"}'] },
        hooks: { after_run: [{ type: "shell", command: 'echo "$BOT" > hook-saw' }] },
      },
    ]);
    const box = await join("w", { env: { BOT: "made-up-secret", PATH: `${head.path("bin")}:${process.env.PATH}` } });
    head.write("bin/claude", '#!/bin/sh\necho "[$BOT]" > model-saw; cat > prompt', 0o755);
    await head.cli("trigger a");
    expect([box.read("model-saw"), box.read("hook-saw")]).toEqual(["[]\n", "made-up-secret\n"]);
    expect(box.read("prompt")).toContain("See \\u0040.env");
  });
});
