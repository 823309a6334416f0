import { openLegs } from "../commands/hops.js";
import { rolesOf } from "../commands/registry.js";
import { toError } from "../errors/base.js";
import { asFault, DispatchError } from "../errors/dispatch.js";
import { isLedgerLost } from "../errors/ledger.js";
import { uncertaintyOf } from "../projections/delivery.js";
import { isInFlight } from "../projections/hop.js";
import { Alarm } from "../store/alarm.js";
import type { Dispatch } from "./dispatch.js";
import { type Driver, driving } from "./driver.js";
import { readinessOf } from "./record.js";
import { type Ensured, hostOf } from "./roles/host.js";

const RETRY_MS = 1000;

/** What the Computer role is doing, after the driver's last look. */
export function standingOf(dispatch: Dispatch, { courier }: Driver) {
  const state = dispatch.ledger.read();
  const { name } = dispatch.registry.computer;
  const faults = [...courier.seen].flatMap(([role, seen]) =>
    seen instanceof DispatchError ? [[role, `${seen.code}: ${seen.message}`]] : [],
  );
  const uncertain = [...state.deliveries.values()].filter(uncertaintyOf).map(({ eventId }) => eventId);
  const common = {
    unfinished: state.deliveries.size,
    uncertain,
    forwarding_errors: faults.length > 0 ? Object.fromEntries(faults) : undefined,
  };
  const leg = openLegs(state).find(
    ({ stage, hop, delivery }) => delivery && stage !== "project-consume" && isInFlight(hop),
  );
  const seen = courier.seen.get(name);
  if (leg)
    return {
      state: "waiting_for_result",
      event_id: leg.delivery?.eventId,
      event_state: leg.hop.state,
      since: leg.hop.sentAt,
      ...common,
    };
  if (seen instanceof DispatchError || courier.awaited.has(name))
    return { state: "waiting_for_agent", agent_status: seen instanceof DispatchError ? null : seen?.status, ...common };
  const readiness = readinessOf(state, dispatch.host.clock.now());
  return readiness?.state === "ready"
    ? { state: "idle", ...common }
    : { state: "waiting_for_readiness", readiness, ...common };
}

export async function pump(dispatch: Dispatch) {
  const driver = await driving(dispatch, async (own) => own.advance().then(() => own), { keepsReady: true });
  const computer = driver.courier.seen.get(dispatch.registry.computer.name);
  if (computer instanceof DispatchError) throw computer;
  return standingOf(dispatch, driver);
}

/** Advances events as the ledger changes, until `signal`. Only the loss of the ledger ends it sooner. */
export async function keepDriving(
  dispatch: Dispatch,
  signal: AbortSignal,
  onLook: (driver: Driver) => void,
  onError: (error: Error) => void,
): Promise<void> {
  const work = async (driver: Driver) => {
    signal.addEventListener("abort", driver.wake);
    await repeat(
      dispatch,
      signal,
      () => RETRY_MS,
      onError,
      () =>
        driver.until(
          () => signal.aborted,
          undefined,
          () => onLook(driver),
        ),
    );
  };
  await driving(dispatch, work, { keepsReady: true });
}

/** Starts whichever roles are missing, every `poll_seconds`. It runs beside the driving, since a start takes a while. */
export async function keepRoles(
  dispatch: Dispatch,
  signal: AbortSignal,
  onRound: (round: RoleRound) => void,
  onError: (error: Error) => void,
): Promise<void> {
  await repeat(
    dispatch,
    signal,
    () => dispatch.registry.pollSeconds * 1000,
    onError,
    async () => {
      const round: RoleRound = new Map();
      for (const role of rolesOf(dispatch.registry)) {
        if (signal.aborted) return;
        const ensuring = (await hostOf(dispatch, role)).ensure(role, { isUnattended: true });
        round.set(role.name, await ensuring.catch(asFault));
      }
      onRound(round);
    },
  );
}

export type RoleRound = Map<string, Ensured | DispatchError>;

async function repeat(
  { host }: Dispatch,
  signal: AbortSignal,
  pauseMs: () => number,
  onError: (error: Error) => void,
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
