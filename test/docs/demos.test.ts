import { execa } from "execa";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { modelSandbox } from "../support/model-server.js";
import { ROOT, sandbox } from "../support/sandbox.js";

/** As `npm run` would, but on the build that is there, and for no more than two seconds of schedules. */
async function demo(name, { env }) {
  const line = manifest.scripts[name].replace("npm run -s build && ", "").replace(/--for \w+/, "--for 2s");
  return (await execa("sh", ["-c", line], { cwd: ROOT, env, extendEnv: false })).stdout;
}

test("the demo runs its fleet, shows output, status and events, and exits by itself", async () => {
  const stdout = await demo("demo", sandbox());
  expect(stdout).toMatch(/census │ src: \d+ files, [1-9]\d+ lines/);
  expect(stdout).toMatch(/commits +idle +0\/1 +completed/);
  expect(stdout).toMatch(/schedule\.fired.*job\.ended.*supervisor\.stopped/s);
});

test("the Claude demo runs with the claude on PATH", async () => {
  const { box, model } = await modelSandbox(undefined);
  model.says("Read README.md", "It keeps a ledger.");
  expect(await demo("demo:claude", box)).toMatch(/reviewer │ It keeps a ledger\..*reviewer +idle +0\/1 +completed/s);
});

test("the dispatch demo runs a task once, and verifies it", async () => {
  expect(await demo("demo:dispatch", sandbox())).toMatch(/project verifier passed.*The handler ran 1 time/s);
});
