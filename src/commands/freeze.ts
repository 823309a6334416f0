import stringify from "fast-json-stable-stringify";
import { conflict, DispatchError } from "../errors/dispatch.js";
import { listSome } from "../errors/list-some.js";
import type { Payload } from "../events/dispatch.js";
import type { Project, Registry, TaskDefinition } from "../events/registry.js";
import type { Adoption } from "./registry.js";

export const PROBE = { project: "workspace-check", task: "read-only-probe" };
const INPUT_REFERENCE = /\$\{env:([^}]*)\}/g;

const LARGEST_INPUT_BYTES = 8192;
const LARGEST_INPUTS_BYTES = 32_768;
const LARGEST_PAYLOAD_BYTES = 200_000;
const PROBE_DEFINITION: TaskDefinition = {
  entrypoint: [PROBE.task],
  scope: "Show that events arrive. It reads one file and changes nothing.",
  timeout_seconds: 30,
  same_day: false,
  input_env: [],
};

export type TaskName = Pick<Payload, "project" | "task">;
type Registered = TaskName & Pick<Payload, "project_cwd" | "definition" | "project_agent">;

export function isProbe({ project, task }: TaskName): boolean {
  return project === PROBE.project && task === PROBE.task;
}

export function requireProject({ projects }: Registry, id: string): Project {
  const project = projects.find((known) => known.id === id);
  if (project) return project;
  throw invalid(`No enabled project is named "${id}". Projects: ${listSome(projects.map((known) => known.id))}.`);
}

function registeredTask(registry: Registry, { project, task }: TaskName): Registered {
  if (isProbe({ project, task }))
    return { project, task, project_cwd: registry.paths.workspace, definition: PROBE_DEFINITION };
  const { role, tasks } = requireProject(registry, project);
  const definition = Object.hasOwn(tasks, task) ? tasks[task] : undefined;
  if (!definition)
    throw invalid(`Project "${project}" has no task "${task}". Its tasks: ${listSome(Object.keys(tasks))}.`);
  return { project, task, project_cwd: role.cwd, definition, project_agent: role };
}

/** Whether the registry still has the task as it was frozen. The role's launch settings are not compared. */
export function isStillRegistered(registry: Registry, payload: Payload): boolean {
  const project = registry.projects.find(({ id }) => id === payload.project);
  const isSame =
    project?.role.cwd === payload.project_cwd &&
    stringify(project.tasks[payload.task]) === stringify(payload.definition);
  return isSame || isProbe(payload);
}

/** If the original herdr-dispatch left only a claim for an event, its task is unknown, and any task matches. */
export function refuseIfForAnother(eventId: string, stored: TaskName, requested: Partial<TaskName>): void {
  const { project = stored.project, task = stored.task } = requested;
  if (stored.project && (project !== stored.project || task !== stored.task))
    throw conflict(`Event ${eventId} is for ${stored.project}/${stored.task}. Another task needs another event id.`);
}

export function freeze(
  { registry, digest }: Adoption,
  name: TaskName,
  env: Readonly<Record<string, string | undefined>>,
  now: number,
): Payload {
  const task = registeredTask(registry, name);
  const { date, hour } = calendarAt(now, registry.timezone);
  const payload: Payload = {
    ...task,
    trigger_env: inputsOf(task.definition, env),
    trigger_date: date,
    trigger_slot: hour < 15 ? "morning" : hour < 21 ? "afternoon" : "evening",
    trigger_timezone: registry.timezone,
    trigger_computer_id: registry.computerId,
    trigger_computer_home: registry.paths.workspace,
    trigger_config_digest: digest,
    trigger_artifacts_dir: env.DAG_RUN_ARTIFACTS_DIR || null,
  };
  refuseOver(LARGEST_PAYLOAD_BYTES, "The task with its inputs", stringify(payload));
  return payload;
}

export function calendarAt(now: number, timeZone: string): { date: string; hour: number } {
  const format = new Intl.DateTimeFormat("en", {
    timeZone,
    hourCycle: "h23",
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
    hour: "2-digit",
  });
  const { year, month, day, hour } = Object.fromEntries(
    format.formatToParts(now).map(({ type, value }) => [type, value]),
  );
  return { date: `${year}-${month}-${day}`, hour: Number(hour) };
}

/** In one pass, so that nothing in an input is taken for a placeholder. */
export function expandArgv(argv: string[], { trigger_date, trigger_slot, trigger_env }: Payload): string[] {
  const values = new Map([
    ["${date}", trigger_date],
    ["${slot}", trigger_slot],
    ...Object.entries(trigger_env).map(([name, value]): [string, string] => [`\${env:${name}}`, value]),
  ]);
  return argv.map((item) =>
    item.replace(/\$\{(?:date|slot|env:\w+)\}/g, (placeholder) => values.get(placeholder) ?? placeholder),
  );
}

export function referencedInputs(argv: string[]): string[] {
  return argv.flatMap((item) => Array.from(item.matchAll(INPUT_REFERENCE), ([, name = ""]) => name));
}

function inputsOf(
  { input_env, entrypoint, verify_entrypoint = [] }: TaskDefinition,
  env: Readonly<Record<string, string | undefined>>,
) {
  const inputs = Object.fromEntries(input_env.map((name) => [name, env[name] ?? ""]));
  const missing = new Set(referencedInputs([...entrypoint, ...verify_entrypoint]).filter((name) => !inputs[name]));
  if (missing.size > 0)
    throw invalid(`The task needs ${listSome([...missing])} set in the environment of this command, and not empty.`);
  for (const [name, value] of Object.entries(inputs)) {
    // Node has by now put the replacement character in place of any bytes that were not UTF-8.
    if (value.includes("\ufffd")) throw invalid(`The input ${name} is not UTF-8 text.`);
    refuseOver(LARGEST_INPUT_BYTES, `The input ${name}`, value);
  }
  refuseOver(LARGEST_INPUTS_BYTES, "The text of all inputs", Object.values(inputs).join(""));
  return inputs;
}

function refuseOver(limit: number, what: string, text: string): void {
  const bytes = Buffer.byteLength(text);
  if (bytes > limit) throw invalid(`${what} has ${bytes} bytes, and the limit is ${limit}.`);
}

function invalid(message: string): DispatchError {
  return new DispatchError("invalid_request", message);
}
