import { FleetManagerError } from "../../errors/base.js";
import { execSync } from "../exec.js";

export interface ManagerCommand {
  argv: string[];
  mayFail?: boolean;
  /** Exit statuses after which it is run again, for a while. */
  retryOn?: number[];
}

/** launchd gives a job 20 seconds to exit before it kills it. */
const RETRY_FOR_MS = 30_000;
const POLL_MS = 250;

/** Runs a service manager's commands in turn. `errorPrefix` says what a failure leaves behind. */
export function runAll(commands: ManagerCommand[], env: NodeJS.ProcessEnv, errorPrefix: string): void {
  for (const { argv, mayFail, retryOn = [] } of commands) {
    const [program = "", ...parameters] = argv;
    const { exitCode, stderr, fault } = repeatUntil(
      () => execSync(program, parameters, { env, timeout: 120_000 }),
      (result) => !retryOn.includes(result.exitCode ?? 0),
      RETRY_FOR_MS,
    );
    if (exitCode === 0 || mayFail) continue;
    throw new FleetManagerError(`${errorPrefix} \`${argv.join(" ")}\` failed: ${fault ?? stderr.trim()}`);
  }
}

/** Gives the last result. It blocks, since an installation has nothing else to do meanwhile. */
export function repeatUntil<Result>(look: () => Result, isFinal: (result: Result) => boolean, forMs: number): Result {
  const deadline = performance.now() + forMs;
  for (;;) {
    const result = look();
    if (isFinal(result) || performance.now() >= deadline) return result;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
}
