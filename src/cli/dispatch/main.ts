#!/usr/bin/env node
import { basename } from "node:path";
import { Command, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { repeatable } from "../shared/options.js";
import { lazily, runProgram } from "../shared/program.js";
import { addBrokerCommands, BARE_OPERATIONS } from "./broker-commands.js";
import { addEventCommands } from "./event-commands.js";

const HELP = `
HERDR_COMPUTER_HOME is the Computer home, and is ~/Work unless set.
Answers are JSON on stdout. Errors are "code: message" on stderr.
Exit status: 0 success, 1 failure or uncertainty, 2 usage or config error.`;

const READERS = ["paths", "check", "projects list", "event status", "event list", "broker tasks", "broker history"];

const program = new Command("herdr-dispatch")
  .description("Deliver registered tasks at most once, hop by hop, and verify them.")
  .version(manifest.version)
  .option("--config <path>", "the registry (default: projects.yaml in the Computer home)")
  .option("--skills", "print instructions for agents")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ writeErr: (text) => process.stderr.write(text.replace(/^error:/, "usage_error:")) })
  .showHelpAfterError("Add --help to see the usage.")
  .exitOverride()
  .addHelpText("after", HELP);

const registry = () => import("./registry.js");
const roles = () => import("./roles.js");
const services = () => import("./services.js");

program
  .command("paths")
  .description("print the resolved locations")
  .option("--shell", "as export lines")
  .addOption(
    new Option("--get <key>", "only this one")
      .choices(["dags", "dotfiles", "hosts", "idea", "identity", "state", "workspace"])
      .conflicts("shell"),
  )
  .action(lazily(async () => (await registry()).paths));

program
  .command("check")
  .description("check the registry and what it names on disk")
  .option("--live", "and that each role is there, without starting any")
  .action(lazily(async () => (await registry()).check));

const projects = program.command("projects").description("list the projects, or see to their roles");
projects
  .command("list")
  .description("list the enabled projects, with their tasks and inputs")
  .action(lazily(async () => (await registry()).listProjects));
projects
  .command("ensure")
  .description("start the projects' roles that are missing")
  .option("--project <id>", "only this one's")
  .option("--adopt-pane <pane>", "make this pane's unnamed, idle agent the role")
  .action(lazily(async () => (await roles()).ensureProjects));

addEventCommands(program.command("event").description("submit, observe, verify and repair events"));

program
  .command("ensure")
  .description("start the Computer role if it is missing")
  .action(lazily(async () => (await roles()).ensureComputer));

program
  .command("start")
  .description("adopt the registry, start the roles that are missing, and arrange their workspaces")
  .option("--dry-run", "only show the plan")
  .option("--migrate", "accept a change of the computer's id, of a project's path or key, or of a location")
  .action(lazily(async () => (await roles()).start));

program
  .command("pump")
  .description("advance the events once, as far as they go without waiting")
  .action(lazily(async () => (await services()).pump));

program
  .command("watch")
  .description("keep the roles running and the events moving")
  .action(lazily(async () => (await services()).watch));

program
  .command("daemon")
  .description("serve the broker's socket, and keep the events moving")
  .option("--socket <path>", "must be the registry's")
  .option("--state-dir <path>", "must be the registry's")
  .option("--herdr-socket <path>", "must be the default Herdr server's")
  .option(
    "--allowed-root <path>",
    "where agents may be started; repeat for more (default: the Computer home)",
    repeatable,
  )
  .action(lazily(async () => (await services()).daemon));

program
  .command("server-watch")
  .description("keep the default Herdr server running")
  .option("--binary <path>", "the herdr program (default: the one on PATH)")
  .addOption(new Option("--session <name>", "only the default session is managed").choices(["default"]))
  .option("--once", "look once, and exit 1 if it had to be started")
  .action(lazily(async () => (await services()).watchServer));

program
  .command("install")
  .description("install watch and server-watch as your systemd or launchd services")
  .option("--dry-run", "only show the files and commands")
  .action(lazily(async () => (await services()).install));

addBrokerCommands(
  program.command("broker").alias("dispatch").description("start and observe ordinary agents in Herdr"),
);

const [, invokedAs = "", first = ""] = process.argv;
if (basename(invokedAs) === "herdr-dispatchd") process.argv.splice(2, 0, "daemon");
else if (BARE_OPERATIONS.includes(first) || /^--socket(?:=|$)/.test(first)) process.argv.splice(2, 0, "broker");

if (process.argv.includes("--skills")) void import("./skills.js").then(({ skills }) => skills());
else runProgram(program, async () => (await import("./failure.js")).reportFailure, READERS);
