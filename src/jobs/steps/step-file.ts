import { dirname } from "node:path";
import { parseObject } from "../../adapters/json-lines.js";
import { networkVariablesOf } from "../../adapters/network-variables.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import { secretsOf } from "../../config/secrets.js";
import type { HookOutline } from "../../events/job.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { hookFilePath } from "../../state/private-files.js";
import { withoutFleetLogins } from "../confinement.js";
import type { LeaseTerms } from "../leases.js";
import type { MetadataFiles } from "../metadata-file.js";
import { metadataFilesOf } from "../metadata-file.js";
import type { JobPlan } from "../plan.js";
import type { JobSetup } from "./setup.js";
import { jobVariables } from "./setup.js";

/** A step's own settings. `token` is the value that `tokenVariable` had when the job started. */
export type StepSettings = { token?: string; tokenVariable?: string };

/** All that a job's listed steps need, as it stood when the job started. It holds secrets, and so is not in the ledger. */
export interface StepFile {
  /** By step id, in the steps' order. */
  specs: Record<string, StepSettings>;
  /** The proxy and the certificates by which services are reached. */
  network?: Record<string, string>;
  displayName: string;
  /** Masked in all that is sent to a service. */
  secrets: string[];
  isOnWorker?: boolean;
  metadata: MetadataFiles;
  /** For the steps that run in the workspace. */
  shell?: { env: NodeJS.ProcessEnv; terms: LeaseTerms };
}

export interface PlannedStep<Settings extends StepSettings = StepSettings> {
  outline: HookOutline;
  settings: Settings;
}

/** Any process may end up running the steps, so their settings are stored in the job's folder. */
export function writeStepFile(store: FleetStore, plan: JobPlan, setup: JobSetup, steps: PlannedStep[]): void {
  const { disk } = store.host;
  const { config } = plan.agent;
  const specs = steps.map(({ outline, settings }) => [
    outline.id,
    { ...settings, token: settings.tokenVariable && plan.env[settings.tokenVariable]?.trim() },
  ]);
  const { HOME, HERDBOOK_HOME } = setup.leaseTerms.env;
  const content: StepFile = {
    network: networkVariablesOf(plan.env),
    specs: Object.fromEntries(specs),
    secrets: secretsOf(setup.config, plan.env, plan.tokenVariables),
    isOnWorker: plan.granted && true,
    displayName: config.identity?.name ?? config.qualifiedName,
    metadata: metadataFilesOf(store, plan, setup.jobId),
    shell: steps.some(({ outline }) => outline.isShell)
      ? {
          // A shell hook keeps the tokens that a model is not given.
          env: { ...withoutFleetLogins(plan.env, setup.config), ...jobVariables(plan, setup) },
          terms: { ...setup.leaseTerms, env: { HOME, HERDBOOK_HOME } },
        }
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
}

export function readStepFile({ host }: FleetStore, folder: RunFolder): StepFile | undefined {
  return parseObject(host.disk.readFile(hookFilePath(folder))?.toString() ?? "") as StepFile | undefined;
}
