import { type Command, Option } from "commander";
import { AT_OPTION, wholeNumber } from "../../shared/options.js";
import { lazily } from "../../shared/program.js";
import { fleetCommand } from "./declare.js";

const withJobOptions = (job: Command) =>
  job
    .option("-S, --schedule <name>", "use this schedule's prompt and settings")
    .option("-p, --prompt <text>", "the prompt, or - to read it from stdin")
    .addOption(new Option("-d, --detach", "print the job's id and return").conflicts("wait"))
    .option("-w, --wait", "wait for the job to end (the default)")
    .option("-q, --quiet", "do not show the job's output")
    .addHelpText("after", "\nCtrl-C cancels the job. A second Ctrl-C kills it.");

export function addJobCommands(program: Command): void {
  withJobOptions(
    fleetCommand(
      program,
      "trigger <agent>",
      "run an agent now, stream its output, and exit 0 or 1 with it",
      'trigger reviewer --prompt "Review the last commit"',
      "trigger reviewer/nightly --detach",
    ),
  ).action(lazily(async () => (await import("../trigger.js")).trigger));

  withJobOptions(
    fleetCommand(
      program,
      "fork <id>",
      "run a job again, going on from a copy of its conversation",
      'fork job-2027-01-04-k3x9ab -p "Now add tests"',
    ),
  ).action(lazily(async () => (await import("../trigger.js")).fork));

  fleetCommand(program, "jobs", "list jobs, newest first", "jobs --status failed", "jobs --agent reviewer --limit 100")
    .option("-a, --agent <name>", "only this agent's")
    .addOption(
      new Option("-S, --status <status>", "only these").choices([
        "running",
        "completed",
        "failed",
        "cancelled",
        "pending",
      ]),
    )
    .option("-l, --limit <count>", "how many", wholeNumber(1), 20)
    .option("--before <id>", "only jobs that started before this one")
    .option(...AT_OPTION)
    .action(lazily(async () => (await import("../jobs.js")).jobs));

  fleetCommand(
    program,
    "job <id>",
    "show one job: its outcome, session, usage and cost",
    "job job-2027-01-04-k3x9ab --logs",
  )
    .option("-L, --logs", "print its whole output too")
    .action(lazily(async () => (await import("../job.js")).job));

  fleetCommand(program, "logs [agent]", "show job output and what the fleet did", "logs reviewer -n 200", "logs -f")
    .option("-f, --follow", "keep showing new entries (with --job, until it ends)")
    .option("--job <id>", "only this job's")
    .option("-n, --lines <count>", "how many past entries", wholeNumber(0), 50)
    .action(lazily(async () => (await import("../logs.js")).logs));

  fleetCommand(
    program,
    "cancel <id>",
    "stop a job and every process that it started",
    "cancel job-2027-01-04-k3x9ab --yes",
  )
    .option("-f, --force", "send SIGKILL at once, not 10 s after SIGTERM")
    .option("-y, --yes", "do not ask (it asks only at a terminal)")
    .action(lazily(async () => (await import("../cancel.js")).cancel));

  fleetCommand(
    program,
    "usage [agent]",
    "show cost, tokens, duration and success rate, by agent and day",
    "usage",
    "usage reviewer --days 30",
  )
    .option("-d, --days <count>", "how many days, of which today is the last", wholeNumber(1, 100_000), 7)
    .action(lazily(async () => (await import("../usage.js")).usage));

  const items = fleetCommand(
    program,
    "items",
    "list work items, with those that wait for a person first",
    "items",
    "items release github:acme/shop#12",
  )
    .option("-a, --agent <name>", "only this agent's")
    .option("-l, --limit <count>", "how many", wholeNumber(1), 20)
    .action(lazily(async () => (await import("../items.js")).list));
  items
    .command("release <id>")
    .description("let an item whose job was lost, or has ended, be done again")
    .action(lazily(async () => (await import("../items.js")).release));
  items
    .command("close <id>")
    .description("say that the item of a lost job has been dealt with")
    .action(lazily(async () => (await import("../items.js")).close));

  fleetCommand(
    program,
    "prune",
    "remove the output of old jobs. The ledger keeps their records",
    "prune --older-than 30d --dry-run",
  )
    .option("--older-than <duration>", "how long ago they ended (default: retention.job_output in the config)")
    .option("--dry-run", "only say what would be removed")
    .action(lazily(async () => (await import("../prune.js")).prune));
}
