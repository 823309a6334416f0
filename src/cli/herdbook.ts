#!/usr/bin/env node
import { Argument, Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { RUNTIMES } from "../events/runtime.js";
import { AT_OPTION, onlyOnce, repeatable, wholeNumber } from "./options.js";
import { lazily, runProgram } from "./program.js";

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

function command(parent: Command, usage: string, description: string, ...examples: string[]): Command {
  const created = parent.command(usage).description(description).option("--json", "print JSON");
  const lines = examples.map((example) => `\n  herdbook ${example}`).join("");
  return examples.length > 0 ? created.addHelpText("after", `\nExamples:${lines}`) : created;
}

const configOption = () => new Option("-c, --config <path>", "the config file, or a folder to search upward from");

const inFleet = (created: Command) =>
  created
    .addOption(configOption())
    .option("-s, --state <path>", "the state directory (default: .herdctl beside the config)");

function fleetCommand(usage: string, description: string, ...examples: string[]): Command {
  return inFleet(command(program, usage, description, ...examples));
}

const init = command(program, "init", "write a herdctl.yaml that runs as it is", "init --name my-fleet")
  .option("-n, --name <name>", "the fleet's name (default: this folder's)")
  .option("-f, --force", "overwrite an existing file")
  .option("-y, --yes", "accepted for herdctl's sake: init asks nothing")
  .action(lazily(async () => (await import("./commands/init.js")).initFleet));
init
  .command("fleet")
  .description("the same as init")
  .action(lazily(async () => (await import("./commands/init.js")).initFleet));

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
  .action(lazily(async () => (await import("./commands/init-agent.js")).initAgent));

fleetCommand("start", "supervise the fleet in the foreground, and show its log", "start", "start --for 10m")
  .option("--for <duration>", "fire schedules for this long, let running jobs finish, and exit")
  .option("-v, --verbose", "show debug entries too")
  .option("--keep-jobs", "on SIGTERM or Ctrl-C, exit at once and leave jobs running")
  .option("--web", "serve the dashboard too (default: web.enabled in the config)")
  .option("--no-web", "do not")
  .option("--web-port <port>", "its port", wholeNumber(0, 65_535))
  .addHelpText("after", "\nCtrl-C gives running jobs 30 s and then cancels them. A second Ctrl-C cancels them at once.")
  .action(lazily(async () => (await import("./commands/start.js")).start));

fleetCommand("stop", "stop the running fleet, from any terminal", "stop --timeout 300")
  .option("-t, --timeout <seconds>", "how long running jobs get before they are cancelled", wholeNumber(0), 30)
  .option("-f, --force", "kill the supervisor at once, and leave its jobs running")
  .action(lazily(async () => (await import("./commands/stop.js")).stop));

fleetCommand("reload", "make the running fleet read its config again, as SIGHUP does", "reload").action(
  lazily(async () => (await import("./commands/reload.js")).reload),
);

fleetCommand(
  "status [agent]",
  "show the fleet, or one agent with its schedules",
  "status",
  "status reviewer --json",
  "status --at 03:15",
)
  .option(...AT_OPTION)
  .action(lazily(async () => (await import("./commands/status.js")).status));

const runningAJob = (job: Command) =>
  job
    .option("-S, --schedule <name>", "use this schedule's prompt and settings")
    .option("-p, --prompt <text>", "the prompt, or - to read it from stdin")
    .addOption(new Option("-d, --detach", "print the job's id and return").conflicts("wait"))
    .option("-w, --wait", "wait for the job to end (the default)")
    .option("-q, --quiet", "do not show the job's output")
    .addHelpText("after", "\nCtrl-C cancels the job. A second Ctrl-C kills it.");

runningAJob(
  fleetCommand(
    "trigger <agent>",
    "run an agent now, stream its output, and exit 0 or 1 with it",
    'trigger reviewer --prompt "Review the last commit"',
    "trigger reviewer --schedule nightly --detach",
  ),
).action(lazily(async () => (await import("./commands/trigger.js")).trigger));

runningAJob(
  fleetCommand(
    "fork <id>",
    "run a job again, going on from a copy of its conversation",
    'fork job-2027-01-04-k3x9ab -p "Now add tests"',
  ),
).action(lazily(async () => (await import("./commands/trigger.js")).fork));

fleetCommand("jobs", "list jobs, newest first", "jobs --status failed", "jobs --agent reviewer --limit 100")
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
  .action(lazily(async () => (await import("./commands/jobs.js")).jobs));

fleetCommand("job <id>", "show one job: its outcome, session, usage and cost", "job job-2027-01-04-k3x9ab --logs")
  .option("-L, --logs", "print its whole output too")
  .action(lazily(async () => (await import("./commands/job.js")).job));

fleetCommand("logs [agent]", "show job output and what the fleet did", "logs reviewer -n 200", "logs -f")
  .option("-f, --follow", "keep showing new entries (with --job, until it ends)")
  .option("--job <id>", "only this job's")
  .option("-n, --lines <count>", "how many past entries", wholeNumber(0), 50)
  .action(lazily(async () => (await import("./commands/logs.js")).logs));

fleetCommand(
  "usage [agent]",
  "show cost, tokens, duration and success rate, by agent and day",
  "usage",
  "usage reviewer --days 30",
)
  .option("-d, --days <count>", "how many days, of which today is the last", wholeNumber(1, 100_000), 7)
  .action(lazily(async () => (await import("./commands/usage.js")).usage));

const items = fleetCommand(
  "items",
  "list work items, with those that wait for a person first",
  "items",
  "items release github:acme/shop#12",
)
  .option("-a, --agent <name>", "only this agent's")
  .option("-l, --limit <count>", "how many", wholeNumber(1), 20)
  .action(lazily(async () => (await import("./commands/items.js")).list));
items
  .command("release <id>")
  .description("let an item whose job was lost, or has ended, be done again")
  .action(lazily(async () => (await import("./commands/items.js")).release));
items
  .command("close <id>")
  .description("say that the item of a lost job has been dealt with")
  .action(lazily(async () => (await import("./commands/items.js")).close));

fleetCommand(
  "prune",
  "remove the output of old jobs. The ledger keeps their records",
  "prune --older-than 30d --dry-run",
)
  .option("--older-than <duration>", "how long ago they ended (default: retention.job_output in the config)")
  .option("--dry-run", "only say what would be removed")
  .action(lazily(async () => (await import("./commands/prune.js")).prune));

const workerName = () => new Option("-n, --name <name>", "the worker's name in the fleet (default: this machine's)");
const asWorker = (created: Command) =>
  created
    .option("-l, --labels <labels>", "what the worker offers to agents' runs_on, separated by commas", repeatable)
    .option("--slots <count>", "how many jobs it runs at once", wholeNumber(1), 2)
    .addOption(workerName());

asWorker(fleetCommand("worker", "run a fleet's jobs on this machine, over NATS", "worker --labels linux,gpu --slots 4"))
  .option("--keep-jobs", "on SIGTERM or Ctrl-C, exit at once and leave jobs running")
  .addHelpText("after", "\nSIGTERM or Ctrl-C drains it. A second one ends it at once, and its jobs go on.")
  .action(lazily(async () => (await import("./commands/worker.js")).worker));

fleetCommand("workers", "list the machines that run this fleet's jobs", "workers", "workers forget old-laptop")
  .option(...AT_OPTION)
  .action(lazily(async () => (await import("./commands/workers.js")).list))
  .command("forget <name>")
  .description("remove one that is gone for good, and declare its jobs lost")
  .action(lazily(async () => (await import("./commands/workers.js")).forget));

const service = program.command("service").description("keep the fleet running under systemd or launchd");
asWorker(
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
  .action(lazily(async () => (await import("./commands/service.js")).install));
inFleet(command(service, "uninstall", "stop and remove it. Running jobs go on"))
  .option("--worker", "that of a worker")
  .addOption(workerName())
  .action(lazily(async () => (await import("./commands/service.js")).uninstall));

const auditing = (audit: Command) =>
  audit.option("--dispatch-state <path>", "the dispatch ledger's folder (default: the one that herdr-dispatch uses)");

auditing(
  fleetCommand(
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
  .action(lazily(async () => (await import("./commands/history.js")).history));

auditing(
  fleetCommand(
    "why <id>",
    "explain a job, a lease or a dispatch event, or why AGENT/SCHEDULE is or is not running",
    "why job-2027-01-04-k3x9ab",
    "why reviewer/nightly",
  ),
)
  .addOption(
    new Option("--kind <kind>", "where the id names two things").choices(["job", "lease", "event", "schedule"]),
  )
  .action(lazily(async () => (await import("./commands/why.js")).why));

auditing(fleetCommand("replay", "rebuild every projection from the first line, and print its digest", "replay leases"))
  .addArgument(
    new Argument("[projection]", "print this one itself, as JSON").choices([
      "fleet",
      "sessions",
      "leases",
      "dispatch",
      "workers",
    ]),
  )
  .action(lazily(async () => (await import("./commands/replay.js")).replay));

auditing(fleetCommand("doctor", "check the ledgers, the work in them, the config and this machine", "doctor --repair"))
  .option("--repair", "get past a damaged ledger, keeping the original")
  .action(lazily(async () => (await import("./commands/doctor.js")).doctor));

auditing(fleetCommand("web", "serve the dashboard, whether or not the fleet is running", "web", "web --fixture bug"))
  .option(
    "-p, --port <port>",
    "0 for any that is free (default: web.port in the config, or 3232)",
    wholeNumber(0, 65_535),
  )
  .option("--host <host>", "the address to listen on (default: web.host in the config, or localhost)")
  .addOption(new Option("--attached").hideHelp())
  .action(lazily(async () => (await import("./commands/web.js")).web));

const fixture = program.command("fixture").description("record this machine's state, to be replayed with --fixture");
auditing(
  inFleet(
    command(fixture, "capture <dir>", "record the ledgers and the evidence in a new folder", "fixture capture bug"),
  ),
)
  .option("--with-prompts", "keep prompts and session names")
  .option("--with-inputs", "keep work items and the inputs of dispatched tasks")
  .option("--with-output", "keep the output of jobs")
  .action(lazily(async () => (await import("./commands/fixture.js")).capture));

fleetCommand("cancel <id>", "stop a job and every process that it started", "cancel job-2027-01-04-k3x9ab --yes")
  .option("-f, --force", "send SIGKILL at once, not 10 s after SIGTERM")
  .option("-y, --yes", "do not ask (it asks only at a terminal)")
  .action(lazily(async () => (await import("./commands/cancel.js")).cancel));

const schedules = fleetCommand(
  "schedules [agent]",
  "list schedules with their next runs",
  "schedules --next 5",
  "schedules disable reviewer/nightly",
)
  .option("-n, --next <count>", "how many coming runs to show for each", wholeNumber(1, 1000), 1)
  .action(lazily(async () => (await import("./commands/schedules.js")).list));
schedules
  .command("enable <agent> [schedule]")
  .description("let a schedule fire again. AGENT/SCHEDULE works too")
  .action(lazily(async () => (await import("./commands/schedules.js")).enable));
schedules
  .command("disable <agent> [schedule]")
  .description("keep a schedule from firing, until it is enabled. AGENT/SCHEDULE works too")
  .action(lazily(async () => (await import("./commands/schedules.js")).disable));

const sessions = fleetCommand(
  "sessions",
  "list Claude Code chat sessions, newest first",
  "sessions -a reviewer",
  'sessions rename 3f1c2a54 "Login bug"',
)
  .option("-a, --agent <name>", "only this agent's")
  .option("-l, --limit <count>", "how many", wholeNumber(1), 20)
  .option("-v, --verbose", "show each one's job and directory too")
  .action(lazily(async () => (await import("./commands/sessions.js")).list));
sessions
  .command("show <id>")
  .description("print a session's conversation. The start of an id is enough, here and below")
  .action(lazily(async () => (await import("./commands/sessions.js")).show));
sessions
  .command("rename <id> <name>")
  .description('name a session. "" clears the name')
  .action(lazily(async () => (await import("./commands/sessions.js")).rename));
sessions
  .command("delete <id>")
  .description("delete a session's transcript")
  .option("-y, --yes", "do not ask (it asks only at a terminal)")
  .action(lazily(async () => (await import("./commands/sessions.js")).remove));
sessions
  .command("resume [id]")
  .description("go on with a session yourself, in Claude Code: the newest, or the newest of an agent, unless given")
  .action(lazily(async () => (await import("./commands/resume.js")).resume));

const agent = fleetCommand("agent", "list agents, or show one", "agent list", "agent info reviewer");
agent
  .command("list")
  .description("list the fleet's agents")
  .action(lazily(async () => (await import("./commands/status.js")).listAgents));
agent
  .command("info <name>")
  .description("show one agent with its schedules")
  .action(lazily(async () => (await import("./commands/status.js")).status));

const config = program.command("config").description("check or show the config");
command(config, "validate", "check the config and every file that it names", "config validate -c fleets/prod.yaml")
  .addOption(configOption())
  .option("--fix", "accepted for herdctl's sake: each message already says what to change")
  .action(lazily(async () => (await import("./commands/config.js")).validate));
command(config, "show", "print each agent's merged settings, with variables unfilled and credentials hidden")
  .addOption(configOption())
  .action(lazily(async () => (await import("./commands/config.js")).show));

command(config, "schema", "print JSON Schema for an editor", "config schema > herdctl.schema.json")
  .addArgument(new Argument("[file]", "which kind of file").choices(["fleet", "agent"]))
  .action(lazily(async () => (await import("./commands/config.js")).schema));

const READERS = [
  ...["status", "agent list", "agent info", "schedules", "jobs", "job", "logs", "history", "why", "replay", "doctor"],
  ...["web", "workers", "usage", "items", "sessions", "sessions show"],
  ...["config validate", "config show", "config schema"],
];

runProgram(
  program,
  async () => (await import("./failure.js")).reportFailure,
  READERS,
  async (...wanted) => (await import("./fleet-names.js")).namesFor(...wanted),
);
