import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { shellLine } from "../../src/adapters/shell.js";
import { ROOT } from "../support/sandbox.js";

/** A reader's shell in the sandbox, with the built bins on its PATH. It keeps its folder and variables between commands. */
export function openTerminal(box) {
  mkdirSync(box.path("bin"), { recursive: true });
  for (const [name, file] of Object.entries(manifest.bin)) symlinkSync(join(ROOT, file), box.path("bin", name));
  box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
  // What the reader would type to an agent.
  box.write("typed", "Hello");

  const bash = execa("bash", { cwd: box.dir, env: box.env, extendEnv: false, reject: false, stderr: "ignore" });
  const statuses = createInterface({ input: bash.stdout })[Symbol.asyncIterator]();
  onTestFinished(() => void bash.kill("SIGKILL"));
  let count = 0;

  async function run(command) {
    const file = `screen-${count++}`;
    const [typed, screen] = ["typed", file].map((name) => shellLine([box.path(name)]));
    bash.stdin.write(`${shellLine(["eval", command])} <${typed} >>${screen} 2>&1; echo $?\n`);
    const status = Number((await statuses.next()).value);
    return { status, output: box.read(file), file };
  }

  return {
    run,
    /** As in another terminal. Resolves once it has printed `ready`, with a way to stop it. */
    async serve(command, ready) {
      const { file } = await run(`${command} &`);
      const pid = (await run("echo $!")).output.trim();
      await expect.poll(() => box.read(file), { message: command }).toMatch(ready);
      return { output: box.read(file), stop: () => run(`kill ${pid}; wait ${pid}`) };
    },
  };
}
