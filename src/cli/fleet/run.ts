import { statSync } from "node:fs";
import { isatty } from "node:tty";
import { OWNER_VARIABLE } from "../../adapters/detection/signatures.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { readableClaims } from "../../workspaces/claiming.js";
import type { DataOf } from "../../workspaces/contracts.js";
import { type LeasedRun, startUnderLease } from "../../workspaces/run.js";
import { leaseView } from "../../workspaces/views.js";
import { durationOf } from "../shared/duration-option.js";
import { note, plain } from "../shared/terminal.js";
import { respond } from "./answer.js";
import { claimConflict } from "./leases.js";
import { existingLocation, nameOf, ownerOf } from "./operands.js";

interface RunOptions {
  owner?: string;
  group?: string;
  wait?: string;
  json?: boolean;
}

export async function run(options: RunOptions, path: string, ...argv: string[]): Promise<number> {
  let exitCode: number | undefined;
  const failure = await respond<DataOf<"run">>("run", options.json, async (context) => {
    const group = options.group === undefined ? undefined : nameOf("--group", options.group);
    const owner = ownerOf(options.owner ?? (context.env[OWNER_VARIABLE] ? undefined : group));
    const waitMs = options.wait === undefined ? 0 : durationOf("--wait", options.wait);
    const { workspace, path: cwd, exists } = existingLocation(path);
    if (!exists || !statSync(cwd).isDirectory()) throw new InvalidArgumentError(`"${path}" is not a folder to run in.`);
    const ledger = readableClaims(context);
    const onWaiting = ({ message }: Error) => note(plain(`Waiting up to ${options.wait}: ${message}`));
    let started: LeasedRun;
    try {
      started = await startUnderLease(ledger, {
        workspace,
        owner,
        party: group ?? owner,
        argv,
        cwd,
        env: context.env,
        waitMs,
        onWaiting,
      });
    } catch (error) {
      return claimConflict(context, error, options.wait ? "" : " --wait 10m waits for it.");
    }
    passSignals(started);
    exitCode = await started.exited;
    // The command's status matters more, and a lease whose holder has exited blocks nobody.
    await ledger.end(started.lease.leaseId, exitCode).catch((error) => context.sources.fail("claims", error));
    return { data: { claim: leaseView(started.lease, false), exit_code: exitCode } };
  });
  return exitCode ?? failure;
}

function passSignals({ signal }: LeasedRun): void {
  // A terminal sends these to the command too, which must not get them twice.
  const fromKeyboard = [0, 1, 2].some(isatty) ? ["SIGINT", "SIGQUIT"] : [];
  for (const name of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"] as const) {
    process.on(name, () => fromKeyboard.includes(name) || signal(name));
  }
}
