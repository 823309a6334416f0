import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import Ajv, { type ValidateFunction } from "ajv";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { ROOT, sandbox } from "./sandbox.js";

export const FLEET = join(ROOT, "dist/bin/fleet.cjs");

let contracts: Record<string, object | ValidateFunction>;

/** The command's own part of `fleet schema`. */
function contractOf(command) {
  contracts ??= JSON.parse(execFileSync(process.execPath, [FLEET, "schema"], { encoding: "utf8" })).commands;
  if (typeof contracts[command] === "object")
    contracts[command] = new Ajv({ strict: false }).compile(contracts[command]);
  return contracts[command];
}

/** Adds `fleet` to a sandbox, whose private home holds the claims ledger. */
export function withFleet(box = sandbox()) {
  box.write("bin/fleet", `#!/bin/sh\nexec '${process.execPath}' '${FLEET}' "$@"\n`, 0o755);
  box.write("stand-in/aider", '#!/bin/sh\nwhile read -r line; do eval "$line" >&2; echo $?; done\n', 0o755);
  box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.invalid", ...args], {
      cwd: box.dir,
      env: box.env,
      stdio: "pipe",
    });

  const fleet = (args, options = {}) => box.run(FLEET, args, options);
  return Object.assign(box, {
    git,
    fleet,
    repository(name) {
      git("init", "-q", name);
      git("-C", name, "commit", "-q", "--allow-empty", "-m", "first");
      return box.path(name);
    },
    /** The envelope, checked against the schema, with the exit status beside it. */
    async ask(args, options?) {
      const words = typeof args === "string" ? args.split(" ") : args;
      const { stdout, stderr, exitCode } = await fleet(["--json", ...words], options);
      expect(stdout, stderr).not.toBe("");
      const envelope = JSON.parse(stdout);
      const validate = contractOf(words[0]) ?? contractOf("repo");
      expect(validate(envelope), JSON.stringify(validate.errors)).toBe(true);
      return { ...envelope, exitCode };
    },
    /** The status, less whatever else runs on this machine. */
    async status(options?) {
      const { data } = await box.ask("status --all", options);
      const isOurs = ({ workspace }) => workspace.startsWith(box.dir);
      return Object.fromEntries(Object.entries(data).map(([key, list]) => [key, list.filter(isOurs)]));
    },
    /** A shell with an agent's name, which runs the lines that it is given. */
    async standIn(directory, env = {}) {
      const child = execa(box.path("stand-in/aider"), {
        cwd: box.path(directory),
        env: { ...box.env, ...env },
        extendEnv: false,
        reject: false,
      });
      onTestFinished(() => child.kill("SIGKILL"));
      const statuses = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
      const run = async (line) => {
        child.stdin.write(`${line}\n`);
        return Number((await statuses.next()).value);
      };
      await run("true");
      const exit = async () => {
        child.stdin.end();
        await child;
      };
      return { pid: child.pid, run, exit };
    },
    /** Through an agent that then exits, so that the claim is never bound to one that runs these tests. */
    async claimAs(owner, path) {
      const agent = await box.standIn("home");
      expect(await agent.run(`fleet claim '${box.path(path)}' --owner '${owner}'`)).toBe(0);
      await agent.exit();
    },
    claimEvents: () =>
      box.lines("home/.local/state/herdbook/claims/ledger.jsonl").flatMap((line) => JSON.parse(line).events),
  });
}
