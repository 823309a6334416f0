import { closeSync, openSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { exec, execSync } from "../../src/adapters/exec.js";
import { sandbox } from "../support/sandbox.js";

describe.each(Object.entries({ exec, execSync }))("%s", (_, run) => {
  const sh = (script, options?) => run("/bin/sh", ["-c", script], options);

  test("gives the exit code and the output as it was printed, with nothing on stdin", async () => {
    expect(await sh("cat; echo out; echo err >&2; exit 3")).toEqual({ exitCode: 3, stdout: "out\n", stderr: "err\n" });
  });

  test("`env` is the whole environment", async () => {
    expect((await sh('echo "$A,$TZ"', { env: { A: "a" } })).stdout).toBe("a,\n");
    expect((await sh('echo "$A,$TZ"')).stdout).toBe(",UTC\n");
  });

  test("output can go straight to an open file", async () => {
    const box = sandbox();
    const stdout = openSync(box.path("out"), "w");
    expect(await sh("echo out", { stdout })).toEqual({ exitCode: 0, stdout: "", stderr: "" });
    closeSync(stdout);
    expect(box.read("out")).toBe("out\n");
  });

  test.each([
    ["is missing", () => run("/no/such/program", []), "ENOENT"],
    ["has no folder to run in", () => sh(":", { cwd: "/no/such/folder" }), "ENOENT"],
    ["is killed", () => sh("kill -9 $$"), "SIGKILL"],
    ["times out", () => sh("exec sleep 30", { timeout: 50 }), /timed ?out/i],
    ["prints too much", () => sh("echo 0123456789", { maxBuffer: 4 }), /maxBuffer|ENOBUFS/],
  ])("a program that %s has a fault, and no exit code", async (_, start, fault) => {
    const result = await start();
    expect(result.exitCode).toBeUndefined();
    expect(result.fault).toMatch(fault);
  });
});
