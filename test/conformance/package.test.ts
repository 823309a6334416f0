import { copyFileSync, cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { HELD, ROOT, sandbox } from "../support/sandbox.js";

test("installed as @herdctl/core with no SDK, it type-checks and runs a program written from the reference", async () => {
  const box = sandbox({
    agents: [
      { name: "echo", command: ["cat"] },
      { name: "held", command: HELD },
    ],
  });
  const installed = box.path("node_modules/@herdctl/core");
  mkdirSync(installed, { recursive: true });
  for (const name of ["package.json", "dist"]) cpSync(join(ROOT, name), join(installed, name), { recursive: true });
  for (const name of ["zod", "@types"]) symlinkSync(join(ROOT, "node_modules", name), box.path("node_modules", name));
  copyFileSync(join(import.meta.dirname, "consumer.ts"), box.path("consumer.mts"));
  box.write("tsconfig.json", {
    compilerOptions: { strict: true, module: "nodenext", target: "es2025", types: ["node"] },
    files: ["consumer.mts"],
  });

  expect(await execa(join(ROOT, "node_modules/.bin/tsc"), { cwd: box.dir, reject: false })).toMatchObject({
    stdout: "",
    exitCode: 0,
  });
  const { stdout } = await execa(process.execPath, ["consumer.mjs"], { cwd: box.dir, env: box.env, extendEnv: false });
  expect(JSON.parse(stdout)).toEqual({
    created: "held running",
    schedule: "disabled",
    streamed: "info hello",
    forked: "again",
    sessions: [],
    commands: expect.stringContaining("npm install @anthropic-ai/claude-agent-sdk"),
    known: "echo,held,added",
    code: true,
    detached: true,
  });
  box.write("go");
  expect(await box.event("job.ended", 2)).toMatchObject({ agent: "held", status: "completed" });
});
