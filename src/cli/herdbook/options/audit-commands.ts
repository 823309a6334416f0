import { Argument, type Command, Option } from "commander";
import { onlyOnce, repeatable, wholeNumber } from "../../shared/options.js";
import { lazily } from "../../shared/program.js";
import { command, fleetCommand, inFleet } from "./declare.js";

const withAuditOptions = (audit: Command) =>
  audit.option("--dispatch-state <path>", "the dispatch ledger's folder (default: the one that herdr-dispatch uses)");

export function addAuditCommands(program: Command): void {
  withAuditOptions(
    fleetCommand(
      program,
      "history [agent]",
      "show what happened to jobs, leases and dispatch events, oldest first",
      "history --since 12h",
      "history --workspace ~/code/shop --follow",
      "history --type job.ended,lease --all --json",
    ),
  )
    .option("-a, --agent <name>", "only this agent's", onlyOnce)
    .option("--job <id>", "only this job's", onlyOnce)
    .option("--workspace <path>", "only what happened in this repository, or under this folder", onlyOnce)
    .option("--owner <name>", "only this owner's leases, and what waited for them", onlyOnce)
    .option("--event <id>", "only this dispatch event's", onlyOnce)
    .option("--type <types>", "only these types, or groups such as job, with commas between", repeatable)
    .option("--since <time>", "from then on: 12h (ago), 03:15, or a date and time")
    .option("--until <time>", "up to then")
    .option(
      "-n, --lines <count>",
      "only the last so many (default: 50, or all with --since, --job or --event)",
      wholeNumber(0),
    )
    .addOption(new Option("--all", "from the first event").conflicts("lines"))
    .addOption(new Option("-f, --follow", "keep showing new events").conflicts("until"))
    .action(lazily(async () => (await import("../history.js")).history));

  withAuditOptions(
    fleetCommand(
      program,
      "why <id>",
      "explain a job, a lease or a dispatch event, or why AGENT/SCHEDULE is or is not running",
      "why job-2027-01-04-k3x9ab",
      "why reviewer/nightly",
    ),
  )
    .addOption(
      new Option("--kind <kind>", "where the id names two things").choices(["job", "lease", "event", "schedule"]),
    )
    .action(lazily(async () => (await import("../why.js")).why));

  withAuditOptions(
    fleetCommand(
      program,
      "replay",
      "rebuild every projection from the first line, and print its digest",
      "replay leases",
    ),
  )
    .addArgument(
      new Argument("[projection]", "print this one itself, as JSON").choices([
        "fleet",
        "sessions",
        "leases",
        "dispatch",
        "workers",
      ]),
    )
    .action(lazily(async () => (await import("../replay.js")).replay));

  withAuditOptions(
    fleetCommand(
      program,
      "doctor",
      "check the ledgers, the work in them, the config and this machine",
      "doctor --repair",
    ),
  )
    .option("--repair", "get past a damaged ledger, keeping the original")
    .action(lazily(async () => (await import("../doctor.js")).doctor));

  withAuditOptions(
    fleetCommand(
      program,
      "web",
      "serve the dashboard, whether or not the fleet is running",
      "web",
      "web --fixture bug",
    ),
  )
    .option(
      "-p, --port <port>",
      "0 for any that is free (default: web.port in the config, or 3232)",
      wholeNumber(0, 65_535),
    )
    .option("--host <host>", "the address to listen on (default: web.host in the config, or localhost)")
    .addOption(new Option("--attached").hideHelp())
    .action(lazily(async () => (await import("../web.js")).web));

  const fixture = program.command("fixture").description("record this machine's state, to be replayed with --fixture");
  withAuditOptions(
    inFleet(
      command(fixture, "capture <dir>", "record the ledgers and the evidence in a new folder", "fixture capture bug"),
    ),
  )
    .option("--with-prompts", "keep prompts and session names")
    .option("--with-inputs", "keep work items and the inputs of dispatched tasks")
    .option("--with-output", "keep the output of jobs")
    .action(lazily(async () => (await import("../fixture.js")).capture));
}
