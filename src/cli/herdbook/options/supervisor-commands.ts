import type { Command } from "commander";
import { AT_OPTION, wholeNumber } from "../../shared/options.js";
import { lazily } from "../../shared/program.js";
import { fleetCommand } from "./declare.js";

export function addSupervisorCommands(program: Command): void {
  fleetCommand(program, "start", "supervise the fleet in the foreground, and show its log", "start", "start --for 10m")
    .option("--for <duration>", "fire schedules for this long, let running jobs finish, and exit")
    .option("-v, --verbose", "show debug entries too")
    .option("--keep-jobs", "on SIGTERM or Ctrl-C, exit at once and leave jobs running")
    .option("--web", "serve the dashboard too (default: web.enabled in the config)")
    .option("--no-web", "do not")
    .option("--web-port <port>", "its port", wholeNumber(0, 65_535))
    .addHelpText(
      "after",
      "\nCtrl-C gives running jobs 30 s and then cancels them. A second Ctrl-C cancels them at once.",
    )
    .action(lazily(async () => (await import("../start.js")).start));

  fleetCommand(program, "stop", "stop the running fleet, from any terminal", "stop --timeout 300")
    .option("-t, --timeout <seconds>", "how long running jobs get before they are cancelled", wholeNumber(0), 30)
    .option("-f, --force", "kill the supervisor at once, and leave its jobs running")
    .action(lazily(async () => (await import("../stop.js")).stop));

  fleetCommand(program, "reset", "start afresh, with the fleet's history, switches and output set aside", "reset")
    .option("-y, --yes", "do not ask")
    .action(lazily(async () => (await import("../reset.js")).reset));

  fleetCommand(program, "reload", "make the running fleet read its config again, as SIGHUP does", "reload").action(
    lazily(async () => (await import("../reload.js")).reload),
  );

  fleetCommand(
    program,
    "status [agent]",
    "show the fleet, or one agent with its schedules",
    "status",
    "status reviewer --json",
    "status --at 03:15",
  )
    .option(...AT_OPTION)
    .action(lazily(async () => (await import("../status.js")).status));

  const agent = fleetCommand(program, "agent", "list agents, or show one", "agent list", "agent info reviewer");
  agent
    .command("list")
    .description("list the fleet's agents")
    .action(lazily(async () => (await import("../status.js")).list));
  agent
    .command("info <name>")
    .description("show one agent with its schedules")
    .action(lazily(async () => (await import("../status.js")).status));

  const schedules = fleetCommand(
    program,
    "schedules [agent]",
    "list schedules with their next runs",
    "schedules --next 5",
    "schedules disable reviewer/nightly",
  )
    .option("-n, --next <count>", "how many coming runs to show for each", wholeNumber(1, 1000), 1)
    .action(lazily(async () => (await import("../schedules.js")).list));
  schedules
    .command("enable <agent> [schedule]")
    .description("let a schedule fire again. AGENT/SCHEDULE works too")
    .action(lazily(async () => (await import("../schedules.js")).enable));
  schedules
    .command("disable <agent> [schedule]")
    .description("keep a schedule from firing, until it is enabled. AGENT/SCHEDULE works too")
    .action(lazily(async () => (await import("../schedules.js")).disable));
}
