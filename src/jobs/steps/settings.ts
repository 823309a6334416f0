import { dirname } from "node:path";
import { issueNumber } from "../../adapters/github/issue-id.js";
import { parseObject } from "../../adapters/json-lines.js";
import { networkVariablesOf } from "../../adapters/network-variables.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import type { HookSettings } from "../../config/hook-schema.js";
import { tokenVariableOf } from "../../config/hook-schema.js";
import { secretsOf } from "../../config/secrets.js";
import type { ResolvedAgent } from "../../config/types.js";
import type { GitHubSource } from "../../config/work-source.js";
import { sourceOf } from "../../config/work-source.js";
import { CLAIM_LABELS, FINAL_LABELS, HOOK_EVENTS } from "../../events/hook-events.js";
import type { HookOutline } from "../../events/job.js";
import { itemIdsOf } from "../../projections/job.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { hookFilePath } from "../../state/private-files.js";
import type { LeaseTerms } from "../leases.js";
import { type MetadataFiles, metadataFilesOf } from "../metadata-file.js";
import type { JobPlan } from "../plan.js";
import type { Setup } from "../prepare.js";
import { hookEnvironmentOf } from "../prepare.js";

export type HookSpec = { token?: string; tokenVariable?: string } & (
  | { hook: HookSettings; list: "after_run" | "on_error" }
  | { source: GitHubSource; issues: number[] }
);

/** All that a job's hooks need, as it stood when the job started. Any process may come to run them. */
export interface HookFile {
  /** The proxy and the certificates by which services are reached. */
  network?: Record<string, string>;
  specs: Record<string, HookSpec>;
  displayName: string;
  /** Masked in all that is sent to a service. */
  secrets: string[];
  isOnWorker?: boolean;
  metadata: MetadataFiles;
  shell?: { env: NodeJS.ProcessEnv; terms: LeaseTerms };
}

const DEFAULT_EVENTS: Record<"after_run" | "on_error", HookOutline["on"]> = {
  after_run: [...HOOK_EVENTS],
  on_error: ["failed", "timeout"],
};

/** Leaves the hooks' settings in the job's folder, and gives what the ledger keeps of them. */
export function planHooks(
  store: FleetStore,
  plan: JobPlan,
  setup: Setup,
  terms: LeaseTerms,
): HookOutline[] | undefined {
  // Labels can wait an hour for GitHub, and no report may wait behind them.
  const planned = [...configuredHooks(plan.agent.config), ...labelHooks(plan)];
  if (planned.length === 0) return undefined;
  const { disk } = store.host;
  const { config } = plan.agent;
  const specs = planned.map(([{ id }, spec]) => [
    id,
    { ...spec, token: spec.tokenVariable && plan.env[spec.tokenVariable]?.trim() },
  ]);
  const { HOME, HERDBOOK_HOME } = terms.env;
  const content: HookFile = {
    network: networkVariablesOf(plan.env),
    specs: Object.fromEntries(specs),
    secrets: secretsOf(setup.config, plan.env, plan.tokenVariables),
    isOnWorker: plan.granted && true,
    displayName: config.identity?.name ?? config.qualifiedName,
    metadata: metadataFilesOf(store, plan, setup.jobId),
    shell: planned.some(([{ isShell }]) => isShell)
      ? { env: hookEnvironmentOf(plan, setup), terms: { ...terms, env: { HOME, HERDBOOK_HOME } } }
      : undefined,
  };
  // Synced, since the hooks of a job that a power cut ended are the ones that matter most.
  const file = disk.open(hookFilePath(setup.folder), "create");
  try {
    file?.append(Buffer.from(JSON.stringify(content)));
    file?.sync();
  } finally {
    file?.close();
  }
  for (const folder of [setup.folder.path, dirname(setup.folder.path)]) disk.syncDirectory(folder);
  return planned.map(([outline]) => outline);
}

export function readHookFile({ host }: FleetStore, folder: RunFolder): HookFile | undefined {
  return parseObject(host.disk.readFile(hookFilePath(folder))?.toString() ?? "") as HookFile | undefined;
}

function configuredHooks({ hooks }: ResolvedAgent): [HookOutline, HookSpec][] {
  return (["after_run", "on_error"] as const).flatMap((list) =>
    (hooks?.[list] ?? []).map((hook, index): [HookOutline, HookSpec] => {
      const id = `${list}[${index}]`;
      const on = (hook.on_events ?? DEFAULT_EVENTS[list]).filter(
        (event) => list === "after_run" || event !== "completed",
      );
      const outline = {
        id,
        title: `${hook.name ?? id} (${hook.type})`,
        on,
        isShell: hook.type === "shell" || undefined,
      };
      return [outline, { hook, list, tokenVariable: tokenVariableOf(hook) }];
    }),
  );
}

function labelHooks({ agent, facts }: JobPlan): [HookOutline, HookSpec][] {
  const source = facts.workItems && sourceOf(agent.config, facts.schedule);
  if (source?.type !== "github") return [];
  const issues = itemIdsOf(facts).flatMap((itemId) => issueNumber(source.repo, itemId) ?? []);
  if (issues.length === 0) return [];
  const spec = { source, issues, tokenVariable: source.tokenVariable };
  return [
    [{ id: CLAIM_LABELS, title: "claim labels (github)", on: ["started"] }, spec],
    [{ id: FINAL_LABELS, title: "final labels (github)", on: [...HOOK_EVENTS] }, spec],
  ];
}
