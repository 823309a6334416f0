import { type Command, Option } from "commander";

export function command(parent: Command, usage: string, description: string, ...examples: string[]): Command {
  const created = parent.command(usage).description(description).option("--json", "print JSON");
  const lines = examples.map((example) => `\n  herdbook ${example}`).join("");
  return examples.length > 0 ? created.addHelpText("after", `\nExamples:${lines}`) : created;
}

export const configOption = () =>
  new Option("-c, --config <path>", "the config file, or a folder to search upward from");

export const inFleet = (created: Command) =>
  created
    .addOption(configOption())
    .option("-s, --state <path>", "the state directory (default: .herdctl beside the config)");

export function fleetCommand(program: Command, usage: string, description: string, ...examples: string[]): Command {
  return inFleet(command(program, usage, description, ...examples));
}
