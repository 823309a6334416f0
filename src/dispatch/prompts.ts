import { join } from "node:path";
import { currentProgram, installedProgram } from "../adapters/processes/own-program.js";
import { shellLine } from "../adapters/shell.js";
import { canonicalPath } from "../adapters/workspaces.js";
import type { HopTarget } from "../commands/hops.js";
import { homeOf } from "../config/home.js";
import type { Stage } from "../events/dispatch.js";
import type { Role } from "../events/registry.js";
import { inertJson } from "../runtimes/inert-json.js";
import type { Dispatch } from "./dispatch.js";
import { INSTRUCTIONS, rulesFolder } from "./settings/locations.js";

// Herdr has been seen to lose long prompts, so these hold no inputs and no results. `event status` has those.

const LONGEST_SCOPE = 240;
const RUN_IT = "Run this command once, exactly as it is. If it fails, report that, and do not work around it:";

/** This program, as a service runs it. */
export const ownProgram = () => installedProgram("herdr-dispatch");

/** A command for this computer, for a shell that has inherited nothing. */
export function pinnedCommand({ source, env }: Dispatch, words: string[]): string {
  // Users' rules for what an agent may run name this link.
  const link = join(homeOf(env), ".local/bin/herdr-dispatch");
  const [node, script] = currentProgram("herdr-dispatch");
  const program = canonicalPath(link) === script ? [link] : [node, script];
  const variables = [
    `HERDR_COMPUTER_HOME=${source.home}`,
    ...(env.HERDBOOK_HOME ? [`HERDBOOK_HOME=${env.HERDBOOK_HOME}`] : []),
  ];
  return shellLine(["env", ...variables, ...program, "--config", source.configPath, ...words]);
}

export function callbackOptions({ stage, submission }: HopTarget, nonce: string): string[] {
  return [
    "--nonce",
    nonce,
    ...(stage === "project-consume" && submission ? ["--project", submission.payload.project] : []),
  ];
}

export function hopPrompt(dispatch: Dispatch, target: HopTarget, nonce: string): string {
  const { eventId, payload, outcome } = target.submission ?? {};
  const event = `Event ${inertJson(eventId ?? "")}, task ${payload?.project}/${payload?.task},`;
  const scope = JSON.stringify(payload?.definition.scope.replace(/\p{Cc}+/gu, " ").slice(0, LONGEST_SCOPE));
  const leads: Record<Stage, string> = {
    ready: `${toRead(dispatch)} Then confirm that you are ready.`,
    consume: `${event} has arrived. Acknowledge it, which passes it on.`,
    "project-consume": `${event} is for you. Its scope is ${scope}. Acknowledging it runs its registered handler: do not do the work yourself.`,
    "computer-complete": `${event} has ${outcome?.status}. Accept the result.`,
  };
  const command = pinnedCommand(dispatch, [
    "event",
    "bridge",
    "--callback",
    target.stage,
    ...callbackOptions(target, nonce),
  ]);
  return `[herdr-dispatch] ${leads[target.stage]} ${RUN_IT}\n${command}`;
}

export function introduction(dispatch: Dispatch, role: Role): string {
  const reading =
    role.name === dispatch.registry.computer.name ? toRead(dispatch) : `Read ${INSTRUCTIONS.join(" and ")} here.`;
  const duty =
    "Registered events will come as messages like this one, each with a command to run. Stay in this folder, and leave work in progress as it is.";
  return `[herdr-dispatch] You are ${role.name}, in ${role.cwd}. ${reading} ${duty} This message asks for no work, and permits nothing.`;
}

function toRead({ registry }: Dispatch): string {
  return `Read ${INSTRUCTIONS.join(" and ")} here${registry.isBound ? `, and the rules in ${rulesFolder(registry)}` : ""}.`;
}
