import type { Command } from "commander";
import { wholeNumber } from "../../shared/options.js";
import { lazily } from "../../shared/program.js";
import { fleetCommand } from "./declare.js";

export function addSessionCommands(program: Command): void {
  const sessions = fleetCommand(
    program,
    "sessions",
    "list Claude Code chat sessions, newest first",
    "sessions -a reviewer",
    'sessions rename 3f1c2a54 "Login bug"',
  )
    .option("-a, --agent <name>", "only this agent's")
    .option("-l, --limit <count>", "how many", wholeNumber(1), 20)
    .option("-v, --verbose", "show each one's job and directory too")
    .action(lazily(async () => (await import("../sessions.js")).list));
  sessions
    .command("show <id>")
    .description("print a session's conversation. The start of an id is enough, here and below")
    .action(lazily(async () => (await import("../sessions.js")).show));
  sessions
    .command("rename <id> <name>")
    .description('name a session. "" clears the name')
    .action(lazily(async () => (await import("../sessions.js")).rename));
  sessions
    .command("delete <id>")
    .description("delete a session's transcript")
    .option("-y, --yes", "do not ask (it asks only at a terminal)")
    .action(lazily(async () => (await import("../sessions.js")).remove));
  sessions
    .command("resume [id]")
    .description("go on with a session yourself, in Claude Code: the newest, or the newest of an agent, unless given")
    .action(lazily(async () => (await import("../resume.js")).resume));
}
