import { basename } from "node:path";
import { OWNER_VARIABLE } from "../adapters/detection/signatures.js";
import { pause } from "../common/clock.js";
import { WorkspaceOccupiedError } from "../errors/occupancy.js";
import { RunStartError } from "../errors/runs.js";
import type { Workspace } from "../events/claims.js";
import type { Lease } from "../projections/leases.js";
import { startRun } from "../runs/runner.js";
import type { Claims } from "./claims.js";

export interface LeasedRunRequest {
  workspace: Workspace;
  owner: string;
  party: string;
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  waitMs: number;
  onWaiting(blocked: WorkspaceOccupiedError): void;
}

export interface LeasedRun {
  lease: Lease;
  /** Passes a signal to the command. */
  signal(name: NodeJS.Signals): void;
  exited: Promise<number>;
}

const POLL_MS = 100;

/** Starts a command on this terminal, under a lease that lasts as long as the command does, even if this process dies. */
export async function startUnderLease(claims: Claims, request: LeasedRunRequest): Promise<LeasedRun> {
  const { clock } = claims.host;
  const deadline = clock.monotonic() + request.waitMs;
  for (let hasWaited = false; ; hasWaited = true) {
    try {
      return await attempt(claims, request);
    } catch (error) {
      if (!(error instanceof WorkspaceOccupiedError) || clock.monotonic() >= deadline) throw error;
      if (!hasWaited) request.onWaiting(error);
      await pause(clock, POLL_MS);
    }
  }
}

async function attempt(claims: Claims, { workspace, owner, party, argv, cwd, env }: LeasedRunRequest) {
  const { processes } = claims.host;
  claims.refuseIfBlocked({ workspace, party });
  const run = { supervisor: processes.self, program: basename(argv[0] ?? "") };
  const request = { argv, cwd, env: { ...env, [OWNER_VARIABLE]: party, PWD: cwd } };
  const { process, exited, recorded } = await startRun(claims.host, request, {
    record: (holder) => claims.claim({ workspace, owner, party, holder, run }),
  }).catch(RunStartError.explain("The command"));
  const signal = (name: NodeJS.Signals) =>
    processes.liveness(process) === "alive" && processes.signal(process.pid, name);
  return { lease: recorded.lease, signal, exited };
}
