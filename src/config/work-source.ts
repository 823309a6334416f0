import * as z from "zod/mini";
import type { KeyPath } from "./data.js";
import { type Data, mergeData } from "./data.js";
import type { Reporter } from "./findings.js";
import {
  argv,
  block,
  duration,
  flag,
  httpUrl,
  listOf,
  nonEmptyText,
  oneOf,
  optionals,
  textWhere,
  unlessOff,
  variableName,
} from "./values.js";

const TRUST_EXPECTED = 'expected anyone, or a list of GitHub logins such as [octocat, "renovate[bot]"]';
const login = textWhere(
  (value) => /^[\w-]+(?:\[bot\])?$/.test(value),
  'expected a GitHub login with no @, such as octocat or "renovate[bot]"',
);

const GITHUB_KEYS = {
  repo: textWhere((value) => /^[\w.-]+\/[\w.-]+$/.test(value), "expected a repository as owner/name"),
  labels: block(
    optionals({
      ready: textWhere((value) => /^[^,]+$/.test(value), "expected one label, with no comma"),
      in_progress: nonEmptyText,
      done: nonEmptyText,
      failed: nonEmptyText,
    }),
  ),
  exclude_labels: listOf(nonEmptyText),
  trust: z.union([listOf(login), z.literal("anyone", TRUST_EXPECTED)]),
  cleanup_on_failure: flag,
  cleanup_in_progress: flag,
  auth: block(optionals({ token_env: variableName })),
  api_url: httpUrl,
};

/** Every key is optional here, since a schedule's work source is merged over its agent's. */
const settings = block(
  optionals({ type: oneOf(["github", "command"]), ...GITHUB_KEYS, command: argv, timeout: duration }),
);

export const workSource = unlessOff(settings);

export type WorkSourceSettings = z.output<typeof settings>;

export interface GitHubSource {
  type: "github";
  repo: string;
  apiUrl: string;
  tokenVariable: string;
  labels: Record<"ready" | "in_progress" | "done" | "failed", string>;
  excluded: string[];
  /** The logins whose issues and comments may reach an agent, besides those with write access. */
  trust: string[] | "anyone";
  restoresReady: boolean;
  removesInProgress: boolean;
}

export type WorkSource = (GitHubSource | { type: "command"; command: string[] }) & { timeout?: string };

type WithWorkSource = { work_source?: WorkSourceSettings | false };

export function sourceOf(
  agent: WithWorkSource & { schedules: Record<string, WithWorkSource> },
  schedule: string | undefined,
): WorkSource | undefined {
  return workSourceOf(agent.work_source, schedule === undefined ? undefined : agent.schedules[schedule]?.work_source);
}

/** The source of an agent or of one of its schedules, if it has one. */
export function workSourceOf(
  agent?: WorkSourceSettings | false,
  schedule?: WorkSourceSettings | false,
): WorkSource | undefined {
  const given = mergedSource(agent, schedule);
  if (!given) return undefined;
  const { command, repo, timeout } = given;
  if (typeOf(given) === "command") return command?.[0] ? { type: "command", command, timeout } : undefined;
  if (!repo) return undefined;
  return {
    type: "github",
    repo,
    timeout,
    apiUrl: (given.api_url ?? "https://api.github.com").replace(/\/+$/, ""),
    tokenVariable: given.auth?.token_env ?? "GITHUB_TOKEN",
    labels: {
      ready: "ready",
      in_progress: "agent-working",
      done: "agent-done",
      failed: "agent-failed",
      ...given.labels,
    },
    excluded: given.exclude_labels ?? [],
    trust: given.trust ?? [],
    restoresReady: given.cleanup_on_failure ?? true,
    removesInProgress: given.cleanup_in_progress ?? true,
  };
}

export function checkWorkSource(
  at: KeyPath,
  report: Reporter,
  agent?: WorkSourceSettings | false,
  schedule?: WorkSourceSettings | false,
): void {
  const [given, source] = [mergedSource(agent, schedule), workSourceOf(agent, schedule)];
  if (!given) return;
  const isCommand = typeOf(given) === "command";
  for (const key of isCommand ? Object.keys(GITHUB_KEYS) : ["command"]) {
    if (key in (schedule || given)) report.warn([...at, key], `has no effect on a ${typeOf(given)} source`);
  }
  if (!source && isCommand) report.error([...at, "command"], "expected a program that prints items as JSON lines");
  else if (!source) report.warn(at, "has no `repo`, so jobs run with no work item");
  const labels = source?.type === "github" ? Object.values(source.labels).map((label) => label.toLowerCase()) : [];
  if (new Set(labels).size < labels.length) report.error([...at, "labels"], "expected four different labels");
}

function mergedSource(
  agent?: WorkSourceSettings | false,
  schedule?: WorkSourceSettings | false,
): WorkSourceSettings | undefined {
  if (!agent || !schedule) return (schedule ?? agent) || undefined;
  const namesOtherType =
    (schedule.type ?? schedule.command ?? schedule.repo) !== undefined && typeOf(schedule) !== typeOf(agent);
  return namesOtherType ? schedule : mergeData(agent as Data, schedule as Data);
}

function typeOf({ type, command }: WorkSourceSettings): WorkSource["type"] {
  return type ?? (command ? "command" : "github");
}
