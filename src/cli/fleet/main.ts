#!/usr/bin/env node
import { Argument, Command, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { AT_OPTION } from "../shared/options.js";
import { lazily, runProgram } from "../shared/program.js";

const EXIT_STATUSES = `
Exit status:
  0  success, or safe       2  usage error                 4  claim or release conflict
  1  evidence unavailable   3  occupied, or a collision`;

const program = new Command("fleet")
  .description("Know who is writing in a repository, and keep others out.")
  .version(manifest.version)
  .option("--json", "print a JSON envelope, on failure too")
  .option("--skills", "print instructions for agents")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Add --help to see the usage.")
  .exitOverride()
  .addHelpText("afterAll", EXIT_STATUSES)
  .on("option:skills", () => program.action(lazily(async () => (await import("./skills.js")).skills)));

const READERS = ["repo", "collisions", "claims", "status", "watch", "doctor", "schema"];

const OWNER = ["--owner <name>", "one stable name for the whole lane (default: FLEET_OWNER)"] as const;

program
  .command("repo [path]")
  .description("exit 0 if it is safe to write there, and 3 if another party is there")
  .option("--for <owner>", "who would write (default: FLEET_OWNER, or whoever the calling agent has claimed as)")
  .action(lazily(async () => (await import("./preflight.js")).repo));

program
  .command("collisions [path]")
  .description("exit 3 if any workspace, or any that overlaps the path, has two parties in it")
  .action(lazily(async () => (await import("./preflight.js")).collisions));

program
  .command("claim [path]")
  .description("take a lease on a workspace, or renew your own")
  .option(...OWNER)
  .option("--ttl <duration>", "how long it lasts", "4h")
  .option("--steal", "take it from whoever has it, on record")
  .action(lazily(async () => (await import("./leases.js")).claim));

program
  .command("release [path]")
  .description("give up your lease")
  .option(...OWNER)
  .option("--lease <id>", "only if this is still the current one")
  .action(lazily(async () => (await import("./leases.js")).release));

program
  .command("claims")
  .description("list the current leases")
  .option("--sweep", "release those that have expired")
  .addOption(new Option(...AT_OPTION).conflicts("sweep"))
  .action(lazily(async () => (await import("./leases.js")).claims));

program
  .command("run <path> <command...>")
  .usage("[options] <path> -- <command...>")
  .description("run a command there under a lease, and exit with its status")
  .option(...OWNER)
  .option("--group <name>", "the party that this lane shares with others")
  .option("--wait <duration>", "how long to wait for the workspace")
  .action(lazily(async () => (await import("./run.js")).run));

program
  .command("status")
  .description("show who works where. Exits 3 only if two proven parties collide")
  .option("--all", "list historical workflows too")
  .option("--swiftbar", "print a SwiftBar menu")
  .action(lazily(async () => (await import("./status.js")).status));

program
  .command("watch")
  .description("redraw the status until Ctrl-C")
  .option("--interval <seconds>", "the time between looks", "5")
  .action(lazily(async () => (await import("./status.js")).watch));

program
  .command("doctor")
  .description("check the sources, the ledger and the leases")
  .action(lazily(async () => (await import("./doctor.js")).doctor));

program
  .command("schema")
  .description("print the JSON Schema of every command's envelope")
  .option("--pretty", "indent it")
  .action(lazily(async () => (await import("./schema.js")).schema));

const hook = program.command("hook").description("deny agents' edits in workspaces that others have claimed");
for (const name of ["claude", "codex"]) {
  hook
    .command(name)
    .description(`the pre-edit hook that ${name} runs`)
    .action(lazily(async () => (await import("./guard.js")).guard));
}
const programArgument = () =>
  new Argument("[program]", "default: each that has a settings folder").choices(["claude", "codex"]);
hook
  .command("install")
  .description("add the hook to your settings")
  .addArgument(programArgument())
  .action(lazily(async () => (await import("./hook-settings.js")).install));
hook
  .command("uninstall")
  .description("take it out again")
  .addArgument(programArgument())
  .action(lazily(async () => (await import("./hook-settings.js")).uninstall));

runProgram(program, async () => (await import("./answer.js")).reportUsage, READERS);
