import { RUN_VARIABLE } from "../../adapters/processes/process-table.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import type { ResolvedConfig } from "../../config/types.js";
import type { LeaseTerms } from "../leases.js";
import { keptMetadataPath, METADATA_VARIABLE } from "../metadata-file.js";
import type { JobPlan } from "../plan.js";
/** The values that are decided before a job's steps are planned. */
export interface JobSetup {
  jobId: string;
  folder: RunFolder;
  config: ResolvedConfig;
  leaseTerms: LeaseTerms;
  capUsd?: number;
}

/** The variables that every program of a job gets. */
export function jobVariables(
  { agent, facts }: JobPlan,
  { jobId, leaseTerms, folder }: JobSetup,
  metadataFile?: string,
) {
  return {
    [RUN_VARIABLE]: jobId,
    HERDBOOK_AGENT: agent.config.qualifiedName,
    HERDBOOK_SCHEDULE: facts.schedule,
    [METADATA_VARIABLE]: metadataFile ?? keptMetadataPath(folder),
    FLEET_OWNER: leaseTerms.party,
  };
}
