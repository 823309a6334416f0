import { Argument, type Command, Option } from "commander";
import { RUNTIMES } from "../../../events/runtime.js";
import { lazily } from "../../shared/program.js";
import { command, configOption } from "./declare.js";

export function addConfigCommands(program: Command): void {
  const init = command(program, "init", "write a herdctl.yaml that runs as it is", "init --name my-fleet")
    .option("-n, --name <name>", "the fleet's name (default: this folder's)")
    .option("-f, --force", "overwrite an existing file")
    .option("-y, --yes", "accepted for herdctl's sake: init asks nothing")
    .action(lazily(async () => (await import("../init.js")).initFleet));
  init
    .command("fleet")
    .description("the same as init")
    .action(lazily(async () => (await import("../init.js")).initFleet));

  init
    .command("agent [name]")
    .description("write agents/NAME.yaml, and add it to the fleet")
    .addOption(configOption())
    .option("-d, --description <text>", "what the agent is for")
    .addOption(new Option("--runtime <runtime>", "what runs it").choices(RUNTIMES))
    .option("--permission-mode <mode>", "Claude Code's permission mode")
    .addOption(new Option("--docker").hideHelp())
    .addOption(new Option("--no-docker").hideHelp())
    .addOption(new Option("--discord").hideHelp())
    .addOption(new Option("--slack").hideHelp())
    .action(lazily(async () => (await import("../init-agent.js")).initAgent));

  const config = program.command("config").description("check or show the config");
  command(config, "validate", "check the config and every file that it names", "config validate -c fleets/prod.yaml")
    .addOption(configOption())
    .option("--fix", "accepted for herdctl's sake: each message already says what to change")
    .action(lazily(async () => (await import("../config.js")).validate));
  command(config, "show", "print each agent's merged settings, with variables unfilled and credentials hidden")
    .addOption(configOption())
    .action(lazily(async () => (await import("../config.js")).show));

  command(config, "schema", "print JSON Schema for an editor", "config schema > herdctl.schema.json")
    .addArgument(new Argument("[file]", "which kind of file").choices(["fleet", "agent"]))
    .action(lazily(async () => (await import("../config.js")).schema));
}
