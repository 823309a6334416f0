import { rolesOf } from "../commands/registry.js";
import { Alarm } from "../common/alarm.js";
import { withoutRepeats } from "../common/without-repeats.js";
import { toError } from "../errors/base.js";
import { asFault, DispatchError } from "../errors/dispatch.js";
import { isLedgerLost } from "../errors/ledger.js";
import type { Dispatch } from "./dispatch.js";
import { type Driver, driving } from "./driver.js";
import { type EnsuredRoles, progressOf, watchView } from "./progress.js";
import { ensureRole } from "./roles/roles.js";

const RETRY_MS = 1000;

export async function pump(dispatch: Dispatch) {
  const driver = await driving(dispatch, async (own) => own.advance().then(() => own), { keepsReady: true });
  const computer = driver.sender.roles.get(dispatch.registry.computer.name);
  if (computer instanceof DispatchError) throw computer;
  return progressOf(dispatch, driver);
}

interface Loop {
  signal: AbortSignal;
  /** Told of each fault that the loop survives, unless it repeats the last one. */
  onError(error: Error): void;
}

/** Keeps the roles running and the events moving, until `signal`. Starting a role is slow, so the two are separate loops. */
export async function watch(dispatch: Dispatch, loop: Loop, show: (view: object) => void): Promise<void> {
  let roles: EnsuredRoles | undefined;
  let driver: Driver | undefined;
  const ensureRoles = async () => {
    const round: EnsuredRoles = new Map();
    for (const role of rolesOf(dispatch.registry)) {
      if (loop.signal.aborted) return;
      round.set(role.name, await ensureRole(dispatch, role, { isUnattended: true }).catch(asFault));
    }
    roles = round;
    driver?.wake();
  };
  const onRound = (own: Driver) => {
    driver = own;
    if (roles) show(watchView(dispatch, roles, driver));
  };
  await Promise.all([
    repeat(dispatch, loop, () => dispatch.registry.pollSeconds * 1000, ensureRoles),
    keepDriving(dispatch, loop, onRound),
  ]);
}

/** Advances events as the ledger changes, until `signal`. Only the loss of the ledger ends it sooner. */
export async function keepDriving(dispatch: Dispatch, loop: Loop, onRound?: (driver: Driver) => void): Promise<void> {
  const isDone = () => loop.signal.aborted;
  const work = (driver: Driver) => {
    loop.signal.addEventListener("abort", driver.wake);
    const drive = () => driver.until(isDone, undefined, () => onRound?.(driver));
    return repeat(dispatch, loop, () => RETRY_MS, drive);
  };
  await driving(dispatch, work, { keepsReady: true });
}

async function repeat(
  { host }: Dispatch,
  { signal, onError }: Loop,
  pauseMs: () => number,
  work: () => Promise<unknown>,
): Promise<void> {
  const alarm = new Alarm(host.clock);
  signal.addEventListener("abort", alarm.ring);
  const report = withoutRepeats(onError);
  for (; !signal.aborted; await alarm.sleep(pauseMs())) {
    try {
      await work();
    } catch (error) {
      if (isLedgerLost(error)) throw error;
      report(toError(error));
    }
  }
}
