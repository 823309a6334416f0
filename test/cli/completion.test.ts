import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { findProgram } from "../../src/adapters/processes/find-program.js";
import { ROOT, sandbox } from "../support/sandbox.js";

/** Each prints what its shell offers for a line. zsh completes only at a terminal, so its `_describe` is a stand-in. */
const ASKERS = {
  bash: (bin, line) =>
    `eval "$(${bin} completion bash)"; COMP_WORDS=(${line.replace(/ $/, ' ""')}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    $(complete -p ${bin} | sed 's/.*-F //'); printf '%s\\n' "\${COMPREPLY[@]}"`,
  zsh: (bin, line) =>
    `compdef() { helper=$1 }; _describe() { print -l -- \${found%%:*} }; eval "$(${bin} completion zsh)"
    words=(${line.replace(/ $/, ' ""')}); CURRENT=$#words; $helper`,
  fish: (bin, line) => `${bin} completion fish | source; complete -C '${line}' | cut -f1`,
};

describe.each(Object.keys(ASKERS))("%s", (shell) => {
  test.skipIf(!findProgram(shell, process.env.PATH) && !process.env.CI)(
    "completes commands, options, and the fleet's own names",
    async () => {
      const box = sandbox({
        agents: ["reviewer", "fixer"].map((name) => ({
          name,
          command: ["true"],
          schedules: { night: { cron: "@daily" } },
        })),
      });
      mkdirSync(box.path("bin"));
      for (const bin of ["herdbook", "fleet", "herdr-dispatch"])
        symlinkSync(join(ROOT, `dist/bin/${bin}.cjs`), box.path("bin", bin));
      const env = { ...box.env, PATH: `${box.path("bin")}:${dirname(process.execPath)}:${box.env.PATH}` };
      const { job } = await box.json("trigger fixer");
      const cases = {
        "herdbook sta": ["start", "status"],
        "herdbook trigger rev": ["reviewer"],
        "herdbook trigger fixer --det": ["--detach"],
        "herdbook jobs --status fa": ["failed"],
        "herdbook jobs -a fi": ["fixer"],
        "herdbook why jo": [job.id],
        "herdbook schedules disable fi": ["fixer/night"],
        "fleet hook un": ["uninstall"],
        "herdr-dispatch event sub": ["submit"],
      };
      for (const [line, wanted] of Object.entries(cases)) {
        const { stdout } = await execa(shell, ["-c", ASKERS[shell](line.split(" ")[0], line)], {
          cwd: box.dir,
          env,
          extendEnv: false,
          stdin: "ignore",
        });
        expect(stdout.split("\n").sort(), line).toEqual(wanted);
      }
    },
  );
});
