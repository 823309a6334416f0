import { rolesOf } from "../commands/registry.js";
import { Alarm } from "../common/alarm.js";
import { toError } from "../errors/base.js";
import { asFault, DispatchError } from "../errors/dispatch.js";
import { isLedgerLost } from "../errors/ledger.js";
import type { Dispatch } from "./dispatch.js";
import { type Driver, driving } from "./driver.js";
import { ensureRole } from "./roles/roles.js";
import { type RoleRound, standingOf, watchView } from "./standing.js";

const RETRY_MS = 1000;

export async function pump(dispatch: Dispatch) {
  const driver = await driving(dispatch, async (own) => own.advance().then(() => own), { keepsReady: true });
  const computer = driver.courier.seen.get(dispatch.registry.computer.name);
  if (computer instanceof DispatchError) throw computer;
  return standingOf(dispatch, driver);
}

interface Loop {
  signal: AbortSignal;
  /** Hears of a fault that the loop outlives, unless it is the same as the last. */
  onError(error: Error): void;
}

/** Keeps the roles running and the events moving, until `signal`. A start takes a while, so each has its own loop. */
export async function watch(dispatch: Dispatch, loop: Loop, show: (view: object) => void): Promise<void> {
  let roles: RoleRound | undefined;
  let driver: Driver | undefined;
  const ensureRoles = async () => {
    const round: RoleRound = new Map();
    for (const role of rolesOf(dispatch.registry)) {
      if (loop.signal.aborted) return;
      round.set(role.name, await ensureRole(dispatch, role, { isUnattended: true }).catch(asFault));
    }
    roles = round;
    driver?.wake();
  };
  const onLook = (own: Driver) => {
    driver = own;
    if (roles) show(watchView(dispatch, roles, driver));
  };
  await Promise.all([
    repeat(dispatch, loop, () => dispatch.registry.pollSeconds * 1000, ensureRoles),
    keepDriving(dispatch, loop, onLook),
  ]);
}

/** Advances events as the ledger changes, until `signal`. Only the loss of the ledger ends it sooner. */
export async function keepDriving(dispatch: Dispatch, loop: Loop, onLook?: (driver: Driver) => void): Promise<void> {
  const isDone = () => loop.signal.aborted;
  const work = (driver: Driver) => {
    loop.signal.addEventListener("abort", driver.wake);
    const drive = () => driver.until(isDone, undefined, () => onLook?.(driver));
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
  for (let lastFault = ""; !signal.aborted; await alarm.sleep(pauseMs())) {
    try {
      await work();
    } catch (error) {
      if (isLedgerLost(error)) throw error;
      if (toError(error).message !== lastFault) onError(toError(error));
      lastFault = toError(error).message;
    }
  }
}
