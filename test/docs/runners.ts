import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../support/sandbox.js";
import { patternOf, shapeOf } from "./claimed-output.js";

/** These stay in the foreground, and are ready once they have printed this. */
const SERVERS: [command: RegExp, ready: RegExp][] = [
  [/^herdbook (?:start --web|web)\b/, /Dashboard: http:\/\/localhost:\d+\/\?token=\S/],
  [/^herdbook start$/, /Started .*Ctrl-C stops it/],
  [/^herdbook worker\b/, /Joined the fleet/],
  [/^nats-server\b/, /Server is ready/],
];

/** A reader takes a moment between commands. The test asks these again in its place, since they change nothing. */
const READER = /^herdbook (?:status|jobs|logs|why|history|doctor)\b/;

/** By a block's language. Each is given the block's code and the scene that its page is played in. */
export const RUNNERS = {
  /** Each command succeeds. */
  async sh(code, scene) {
    const servers = [];
    for (const written of code.split(/(?<!\\)\n/).filter(Boolean)) {
      expect(written, "zsh takes no comment at its prompt").not.toMatch(/(?:^| )# /);
      if (/^(?:\w+=\S+ )*npm /.test(written)) {
        for (const part of written.split(" && ")) checkNpm(part);
        continue;
      }
      const command = (await scene.adapt?.(written, servers.at(-1)?.output)) ?? written;
      const [, ready] = SERVERS.find(([form]) => form.test(written)) ?? [];
      if (ready) servers.push(await scene.terminal.serve(command, ready));
      else {
        const { status, output } = await scene.terminal.run(command);
        // It sees the whole machine, where another test may have staged a collision.
        expect(written.startsWith("fleet status") ? [0, 3] : [0], `${command}\n${output}`).toContain(status);
      }
    }
    for (const server of servers.reverse()) await server.stop();
  },

  /** Each command prints what follows it, and fails only if that has an error in it. */
  async console(code, { terminal, box }) {
    expect(code).toMatch(/^\$ /);
    for (const [, command, claimed] of code.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      const ask = async () => {
        const { status, output } = await terminal.run(command);
        return { hasFailed: status !== 0, output: shapeOf(output.replaceAll(box.env.HOME, "/home/you")) };
      };
      const expected = { hasFailed: /^error: /m.test(claimed), output: expect.stringMatching(patternOf(claimed)) };
      if (READER.test(command)) await expect.poll(ask, { message: command, interval: 100 }).toEqual(expected);
      else expect(await ask(), command).toEqual(expected);
    }
  },

  /** It is saved where its first line says, or else as the fleet's config, and loads with no key ignored. */
  async yaml(code, { terminal, box, adaptConfig = String }) {
    const [, verb, name = "herdctl.yaml"] = /^# (At the end of )?(\S+\.yaml)\n/.exec(code) ?? [];
    const file = name.replace("~", "home");
    if (verb) appendFileSync(box.path(file), code);
    else if (code.startsWith("# On an agent")) box.write(file, { agents: [{ name: "a", ...parse(code) }] });
    else box.write(file, adaptConfig(code));
    const isRegistry = name.endsWith("projects.yaml");
    const checker = isRegistry ? "herdr-dispatch check" : "herdbook config validate";
    const { status, output } = await terminal.run(`${checker} --config '${box.path(file)}'`);
    expect(status, output).toBe(0);
    expect(output).not.toMatch(/^warning: (?!.*has no agents)/m);
  },

  /** It type-checks against the built package, runs to its end, and prints what its scene expects. */
  async ts(code, { terminal, box, printed }) {
    box.write("snippet.mts", code);
    const flags = `--strict --skipLibCheck --module nodenext --target es2025 --types node --typeRoots '${ROOT}/node_modules/@types'`;
    await terminal.run(`mkdir -p node_modules && ln -sfn '${ROOT}' node_modules/herdbook`);
    const { status, output } = await terminal.run(`tsc ${flags} snippet.mts && node snippet.mjs`);
    expect([status, output]).toEqual([0, expect.stringMatching(printed)]);
  },
};

/** These need a registry, or are this test run. `scripts/check-install.sh` installs the package, and `demos.test.ts` runs the demos. */
export function checkNpm(command) {
  const [, verb, ...rest] = command.replace(/^(?:\w+=\S+ )*/, "").split(" ");
  const operands = rest.filter((word) => !word.startsWith("-"));
  expect(["ci", "test", "pack", "run", "install"], command).toContain(verb);
  if (verb === "run") expect(Object.keys(manifest.scripts), command).toContain(operands[0]);
  for (const operand of verb === "install" ? operands : []) {
    const isKnown = operand.endsWith(".tgz")
      ? operand.endsWith(`/${manifest.name}-${manifest.version}.tgz`)
      : existsSync(join(ROOT, "node_modules", operand));
    expect(isKnown, command).toBe(true);
  }
}
