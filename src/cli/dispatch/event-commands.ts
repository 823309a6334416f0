import { type Command, Option } from "commander";
import { AT_OPTION, wholeNumber } from "../shared/options.js";
import { lazily } from "../shared/program.js";

const STAGES = ["ready", "consume", "project-consume", "computer-complete"];

const withEventOptions = (command: Command) =>
  command
    .option("--event-id <id>", "a stable id of your choosing")
    .option("--dagu", "in a Dagu step: take the id from DAG_NAME and DAG_RUN_ID, with --project and --task")
    .option("--project <id>", "a registered project")
    .option("--task <id>", "one of its tasks")
    .addOption(
      new Option("--diagnostic <probe>", "the built-in probe, in place of a task")
        .choices(["read-only-probe"])
        .conflicts(["project", "task"]),
    );

const withLookupOptions = (command: Command) =>
  withEventOptions(command).option("--nonce <nonce>", "the event that this nonce was sent for");

const withDecisionOptions = (command: Command, decisions: string[]) =>
  command
    .requiredOption("--confirmed", "you have inspected the event, its claim and the project")
    .addOption(new Option("--decision <decision>", "what to do").choices(decisions).makeOptionMandatory())
    .requiredOption("--reason <text>", "why, for the record");

const withCallbackOptions = (command: Command) =>
  command
    .requiredOption("--nonce <nonce>", "from the prompt")
    .option("--project <id>", "from the prompt, for project-consume");

export function addEventCommands(event: Command): void {
  withEventOptions(event.command("submit"))
    .description("queue a task. Its inputs come from the environment. A known id gives the stored event")
    .option("--wait", "advance it to its end, and exit 0 only if it completed")
    .option("--timeout <seconds>", "how long to wait. The event goes on regardless", wholeNumber(0), 21_600)
    .action(lazily(async () => (await import("./submit.js")).submit));

  withLookupOptions(event.command("status"))
    .description("print one event")
    .option(...AT_OPTION)
    .action(lazily(async () => (await import("./events.js")).status));

  event
    .command("list")
    .description("print the events, newest first")
    .option("--limit <count>", "only so many", wholeNumber(1))
    .option("--unfinished", "only those that have not ended")
    .action(lazily(async () => (await import("./events.js")).list));

  withLookupOptions(event.command("verify"))
    .description("run the verifier of a completed event. Its output goes to stderr")
    .action(lazily(async () => (await import("./verify.js")).verify));

  withDecisionOptions(withEventOptions(event.command("reconcile")), ["resend", "drop", "completed"])
    .description("settle an event by hand. A handler that was claimed is never run again")
    .option("--result-file <path>", "with completed: a JSON object to record as the result")
    .action(lazily(async () => (await import("./reconcile.js")).reconcile));

  withDecisionOptions(event.command("reconcile-readiness"), ["resend"])
    .description("ask the Computer role anew whether it is ready")
    .action(lazily(async () => (await import("./reconcile.js")).readiness));

  withCallbackOptions(event.command("bridge"))
    .description("for a role's agent: answer a prompt, with the command that the prompt gives")
    .addOption(new Option("--callback <stage>", "from the prompt").choices(STAGES).makeOptionMandatory())
    .action(lazily(async () => (await import("./callbacks.js")).bridge));

  for (const stage of STAGES) {
    withCallbackOptions(event.command(stage, { hidden: true }))
      .addOption(new Option("--callback <stage>").choices([stage]).default(stage))
      .option("--close-pane")
      .action(lazily(async () => (await import("./callbacks.js")).callback));
  }
  for (const retired of ["ack", "execute", "complete"]) {
    const message = `error: \`event ${retired}\` is retired. Roles use \`event bridge\`, and operators \`event reconcile\`.`;
    const command = event.command(retired, { hidden: true }).allowUnknownOption().allowExcessArguments();
    command.action(() => command.error(message));
  }
}
