import { type Command, Option } from "commander";
import { AT_OPTION, repeatable, wholeNumber } from "../../shared/options.js";
import { lazily } from "../../shared/program.js";
import { command, fleetCommand, inFleet } from "./declare.js";

const workerName = () => new Option("-n, --name <name>", "the worker's name in the fleet (default: this machine's)");
const withWorkerOptions = (created: Command) =>
  created
    .option("-l, --labels <labels>", "what the worker offers to agents' runs_on, separated by commas", repeatable)
    .option("--slots <count>", "how many jobs it runs at once", wholeNumber(1), 2)
    .addOption(workerName());

export function addMachineCommands(program: Command): void {
  const service = program.command("service").description("keep the fleet running under systemd or launchd");
  withWorkerOptions(
    inFleet(
      command(
        service,
        "install",
        "write this fleet's user service, and start or restart it",
        "service install --dry-run",
        "service install --worker --labels linux",
      ),
    ).option("--worker", "run a worker of the fleet, and not its supervisor"),
  )
    .option("--dry-run", "only show the file and the commands")
    .action(lazily(async () => (await import("../service.js")).install));
  inFleet(command(service, "uninstall", "stop and remove it. Running jobs go on"))
    .option("--worker", "that of a worker")
    .addOption(workerName())
    .action(lazily(async () => (await import("../service.js")).uninstall));

  withWorkerOptions(
    fleetCommand(
      program,
      "worker",
      "run a fleet's jobs on this machine, over NATS",
      "worker --labels linux,gpu --slots 4",
    ),
  )
    .option("--keep-jobs", "on SIGTERM or Ctrl-C, exit at once and leave jobs running")
    .addHelpText("after", "\nSIGTERM or Ctrl-C drains it. A second one ends it at once, and its jobs go on.")
    .action(lazily(async () => (await import("../worker.js")).worker));

  fleetCommand(
    program,
    "workers",
    "list the machines that run this fleet's jobs",
    "workers",
    "workers forget old-laptop",
  )
    .option(...AT_OPTION)
    .action(lazily(async () => (await import("../workers.js")).list))
    .command("forget <name>")
    .description("remove one that is gone for good, and declare its jobs lost")
    .action(lazily(async () => (await import("../workers.js")).forget));
}
