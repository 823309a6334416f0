import type { Command } from "commander";
import { repeatable, wholeNumber } from "../shared/options.js";
import { lazily } from "../shared/program.js";

/** These subcommands also work without the `broker` prefix. */
export const BARE_OPERATIONS = ["health", "snapshot", "tasks", "history", "result", "status", "read", "wait"];

export function addBrokerCommands(broker: Command): void {
  broker.option(
    "--socket <path>",
    "a daemon's socket (default: HERDR_DISPATCH_SOCKET, or the registry's if a daemon is there)",
  );
  const operation = (name: string, description: string) =>
    broker
      .command(name)
      .description(description)
      .action(lazily(async () => (await import("./broker.js")).handlerFor(name)));
  const onTask = (name: string, description: string) =>
    operation(name, description).requiredOption("--task-id <id>", "the task");
  const LINES = [
    "--lines <count>",
    "how many lines of its terminal, up to 200 (default: 120)",
    wholeNumber(1, 200),
  ] as const;

  operation("health", "ping Herdr");
  operation("snapshot", "print Herdr's workspaces, panes and agents");
  operation("tasks", "list the tasks that have been started");
  onTask("dispatch", "start an agent and give it a prompt: from --prompt, --prompt-file or stdin")
    .option("--confirmed", "the user has asked for this")
    .requiredOption("--kind <kind>", "the agent, such as codex")
    .requiredOption("--cwd <path>", "its folder, under an allowed root")
    .option("--layout <layout>", "workspace, tab or pane (default: workspace)")
    .option("--label <text>", "for the workspace or tab")
    .option("--workspace-id <id>", "for a tab")
    .option("--target-pane-id <id>", "the pane to split")
    .option("--direction <direction>", "right or down")
    .option("--ratio <fraction>", "of the split", Number)
    .option("--agent-name <name>", "its name in Herdr")
    .option("--agent-arg <argument>", "an argument for the agent; repeat for more", repeatable)
    .option("--start-timeout-ms <ms>", "how long it may take to start (default: 30000)", wholeNumber(3001, 300_000))
    .option("--parent-task-id <id>", "kept with the task")
    .option("--discord-thread-id <id>", "kept with the task")
    .option("--discord-message-id <id>", "kept with the task")
    .option("--prompt <text>")
    .option("--prompt-file <path>");
  onTask("status", "show a task and its agent");
  onTask("read", "read a task's terminal").option(...LINES);
  onTask("wait", "wait for a task's status")
    .option("--timeout-ms <ms>", "up to an hour, which is the default", wholeNumber(1, 3_600_000))
    .option("--until <status>", "repeat for more (default: idle, done, blocked)", repeatable);
  operation("history", "list what happened to tasks, newest first")
    .option("--task-id <id>", "only this task's")
    .option("--discord-thread-id <id>", "only this thread's")
    .option("--limit <count>", "how many, up to 200 (default: 20)", wholeNumber(1, 200))
    .option("--before <time>", "the next_before of the last page");
  onTask("result", "show all that is known of a task, even if it is gone").option(...LINES);
}
