import { Argument, type Command, CommanderError } from "commander";
import type { Lookup } from "./completion.js";

/** Returns the exit status, or nothing for 0. */
type Handler<Options> = (options: Options, ...operands: string[]) => Promise<number | undefined> | Promise<void>;

/** An action whose code is loaded only when it runs. */
export function lazily<Options>(load: () => Promise<Handler<Options>>) {
  return async function (this: Command): Promise<void> {
    const handler = await load();
    process.exitCode = (await handler(this.optsWithGlobals() as Options, ...this.args)) ?? 0;
  };
}

/** `readers` are the commands that can answer from a fixture. */
export function runProgram(
  program: Command,
  loadReporter: () => Promise<(error: unknown, asJson: boolean) => number>,
  readers: string[],
  lookUp?: Lookup,
): void {
  addCompletion(program, lookUp);
  program
    .option("--fixture <dir>", "answer from a recording, and not from this machine")
    .hook("preAction", async (_, command) => {
      if (process.stderr.isTTY) (await import("./progress.js")).showReadProgress();
      if (program.opts().fixture !== undefined) (await import("./fixture-mode.js")).enterFixture(command, readers);
    });
  // A closed pipe or terminal must not crash a supervisor. Streaming commands detect it from `write`'s result.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  keepErrorsPlain(program);
  limitServiceLog();
  program.parseAsync().catch(async (error: unknown) => {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const own = process.argv.slice(0, process.argv.includes("--") ? process.argv.indexOf("--") : undefined);
    process.exitCode = (await loadReporter())(error, own.includes("--json"));
  });
}

/** Under launchd, keeps the service's log small. The variable is removed so that child processes do not do so too. */
function limitServiceLog(): void {
  const path = process.env.HERDBOOK_SERVICE_LOG;
  if (!path) return;
  delete process.env.HERDBOOK_SERVICE_LOG;
  void import("../../adapters/services/log-limit.js").then(({ keepLogSmall }) => keepLogSmall(path));
}

function addCompletion(program: Command, lookUp: Lookup | undefined): void {
  program
    .command("completion")
    .description("print a script that completes this program's commands")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .addHelpText(
      "after",
      `\nIn ~/.bashrc or ~/.zshrc: eval "$(${program.name()} completion SHELL)"\nIn fish: ${program.name()} completion fish | source`,
    )
    .action(async (shell: string) => (await import("./completion.js")).printScript(program, shell));
  program
    .command("__complete [words...]", { hidden: true })
    .action(async (words: string[]) => (await import("./completion.js")).printCompletions(program, words, lookUp));
}

/** Removes control characters from usage errors, which quote what was typed. */
function keepErrorsPlain(command: Command): void {
  command.configureOutput({ outputError: (text, write) => write(text.replace(/[^\P{Cc}\n]/gu, "")) });
  for (const child of command.commands) keepErrorsPlain(child);
}
