import { Herdr } from "../adapters/herdr/client.js";
import { SocketUnavailableError } from "../adapters/line-socket.js";
import { canonicalPath } from "../adapters/workspaces.js";
import { acceptHop, answeredHop, type OpenHop, openHops } from "../commands/hops.js";
import { conflict, DispatchError } from "../errors/dispatch.js";
import type { Stage } from "../events/dispatch.js";
import type { Role } from "../events/registry.js";
import type { Dispatch } from "./dispatch.js";
import { CALLBACK_VARIABLE } from "./handlers/invocation.js";
import { hashOfNonce } from "./ids.js";
import { callbackOptions, pinnedCommand } from "./prompts.js";
import { inspectRole, roleOf } from "./roles/roles.js";

export interface Callback {
  stage: Stage;
  nonce: string;
  project?: string;
}

const CONFIRMATION_MS = 20_000;

/** Accepts the hop, and gives its event's id. A readiness hop has no event. */
export async function answerHop(dispatch: Dispatch, callback: Callback): Promise<string | undefined> {
  const { target, acceptance } = await validateCallback(dispatch, callback);
  await dispatch.commit((state) => acceptHop(state, acceptance));
  return target.submission?.eventId;
}

/** Run by the agent, which may be in a sandbox. It writes nothing, and has a new pane's shell run the callback. */
export async function bridgeHop(dispatch: Dispatch, callback: Callback) {
  const { target, role, paneId, herdr } = await validateCallback(dispatch, callback).catch(explainRefusal);
  await checkCaller(dispatch, herdr, target, role, paneId);
  const command = pinnedCommand(dispatch, [
    "event",
    target.stage,
    ...callbackOptions(target, callback.nonce),
    "--close-pane",
  ]);
  const split = { target_pane_id: paneId, direction: "down", cwd: role.cwd, focus: false } as const;
  const { pane } = await herdr.call("pane.split", { ...split, env: { [CALLBACK_VARIABLE]: command } });
  // Herdr has been seen to cut a long line that is typed into a new pane.
  await herdr.runInShell(pane.pane_id, `sh -c "$${CALLBACK_VARIABLE}"`);
  const isAnswered = () => !openHops(dispatch.ledger.read()).some(({ hop }) => hop.nonceHash === target.hop.nonceHash);
  if (await herdr.poll(CONFIRMATION_MS, isAnswered))
    return { callback: target.stage, pane_id: pane.pane_id, submission: "acknowledged" };
  throw new DispatchError(
    "callback_unconfirmed",
    `The callback in pane ${pane.pane_id} has not acknowledged. Running this same command again is safe.`,
  );
}

function explainRefusal(error: unknown): never {
  if (!(error instanceof SocketUnavailableError) || error.isAbsent) throw error;
  const advice =
    "A sandbox may be refusing it. Ask the user to run `herdr-dispatch check`, which prints what to allow.";
  throw new DispatchError(error.code, `${error.message} ${advice}`);
}

/** Closes the pane that the bridge opened. After a failed callback it is left open, so that the error can be read. */
export async function closeOwnPane({ host, env }: Dispatch): Promise<void> {
  if (env.HERDR_PANE_ID && env[CALLBACK_VARIABLE])
    await new Herdr(host.clock, env).call("pane.close", { pane_id: env.HERDR_PANE_ID });
}

async function validateCallback(dispatch: Dispatch, { stage, nonce, project }: Callback) {
  const { env, host, ledger } = dispatch;
  const herdr = new Herdr(host.clock, env);
  const nonceHash = hashOfNonce(nonce);
  if (env.HERDR_ENV !== "1" || canonicalPath(env.HERDR_SOCKET_PATH ?? herdr.socket) !== canonicalPath(herdr.socket)) {
    throw new DispatchError(
      "role_owner_conflict",
      "A callback is run from a pane of the default Herdr server, and this is not one.",
    );
  }
  const target = answeredHop(ledger.read(), stage, nonceHash);
  if (stage === "project-consume" && project !== target.submission?.payload.project)
    throw conflict("--project is not that of the nonce's event. Nothing was changed.");
  const role = roleOf(dispatch.registry, target);
  const { generation, agent } = await inspectRole(dispatch, role);
  const acceptance = { stage, nonceHash, generation, process: host.processes.self };
  // Throws now what the commit would, so that the bridge opens no pane for a callback that would fail.
  acceptHop(ledger.read(), acceptance);
  return { target, role, paneId: agent?.pane_id ?? "", herdr, acceptance };
}

async function checkCaller(
  { env }: Dispatch,
  herdr: Herdr,
  { stage }: OpenHop,
  role: Role,
  paneId: string,
): Promise<void> {
  const claimed = env.HERDR_PANE_ID;
  if (claimed === paneId) return;
  // A pane that is moved gets a new id, and its old one stays as an alias.
  const current = claimed
    ? await herdr.call("pane.current", { caller_pane_id: claimed }).catch(() => undefined)
    : undefined;
  // Codex's tools can have a stale pane id, or none. Then the right folder and a valid nonce are accepted as proof.
  if (current?.pane.pane_id === paneId || (stage === "project-consume" && canonicalPath(process.cwd()) === role.cwd))
    return;
  throw new DispatchError(
    "role_owner_conflict",
    `This callback is for ${role.name}, in pane ${paneId}, and was run from ${claimed ?? "no pane"}.`,
  );
}
