import { basename } from "node:path";
import { OWNER_VARIABLE } from "../adapters/detection/signatures.js";
import { pause } from "../common/clock.js";
import { FleetManagerError } from "../errors/base.js";
import { WorkspaceOccupiedError } from "../errors/occupancy.js";
import type { Workspace } from "../events/claims.js";
import type { Lease } from "../projections/leases.js";
import type { Claims } from "./claims.js";

export interface RunRequest {
  workspace: Workspace;
  owner: string;
  party: string;
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  waitMs: number;
  onWaiting(blocked: WorkspaceOccupiedError): void;
}

export interface StartedRun {
  lease: Lease;
  /** Passes a signal to the command. */
  signal(name: NodeJS.Signals): void;
  exited: Promise<number>;
}

const POLL_MS = 100;

/** Starts a command on this terminal, under a lease that lasts as long as the command does, even if this process dies. */
export async function startRun(claims: Claims, request: RunRequest): Promise<StartedRun> {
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

async function attempt(claims: Claims, { workspace, owner, party, argv, cwd, env }: RunRequest): Promise<StartedRun> {
  const { processes, spawnGated } = claims.host;
  claims.refuseIfBlocked({ workspace, party });
  const gate = await spawnGated({ argv, cwd, env: { ...env, [OWNER_VARIABLE]: party, PWD: cwd } });
  try {
    const holder = processes.identify(gate.pid);
    if (!holder) throw new FleetManagerError("The command's wrapper died at once.");
    const run = { supervisor: processes.self, program: basename(argv[0] ?? "") };
    const { lease } = await claims.claim({ workspace, owner, party, holder, run });
    gate.open();
    return {
      lease,
      signal: (name) => processes.liveness(holder) === "alive" && processes.signal(holder.pid, name),
      exited: gate.exited,
    };
  } catch (error) {
    gate.close();
    throw error;
  }
}
