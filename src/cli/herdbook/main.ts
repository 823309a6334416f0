#!/usr/bin/env node
import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { runProgram } from "../shared/program.js";
import { addAuditCommands } from "./options/audit-commands.js";
import { addConfigCommands } from "./options/config-commands.js";
import { addJobCommands } from "./options/job-commands.js";
import { addMachineCommands } from "./options/machine-commands.js";
import { addSessionCommands } from "./options/session-commands.js";
import { addSupervisorCommands } from "./options/supervisor-commands.js";

const program = new Command("herdbook")
  .description("Run coding agents unattended, with every step recorded in a ledger.")
  .version(manifest.version)
  .showHelpAfterError("Add --help to see the usage.")
  .configureHelp({ showGlobalOptions: true })
  .exitOverride()
  .addHelpText(
    "after",
    "\nExit status: 0 success, 1 failure, 2 usage error, 3 workspace claimed by another party.\nTo begin: herdbook init && herdbook start",
  );

addConfigCommands(program.commandsGroup("Set up:"));
addSupervisorCommands(program.commandsGroup("Run the fleet:"));
addJobCommands(program.commandsGroup("Jobs:"));
addSessionCommands(program);
addAuditCommands(program.commandsGroup("Find out what happened:"));
addMachineCommands(program.commandsGroup("Services and workers:"));
program.commandsGroup("Other:").helpCommand(true);

const READERS = [
  ...["status", "agent list", "agent info", "schedules", "jobs", "job", "logs", "history", "why", "replay", "doctor"],
  ...["web", "workers", "usage", "items", "sessions", "sessions show"],
  ...["config validate", "config show", "config schema"],
];

runProgram(
  program,
  async () => (await import("./text/failure.js")).reportFailure,
  READERS,
  async (...wanted) => (await import("./support/fleet-names.js")).namesFor(...wanted),
);
