import { randomUUID } from "node:crypto";
import type { Pane } from "../../adapters/herdr/api.js";
import type { Herdr } from "../../adapters/herdr/client.js";
import { locate } from "../../adapters/workspaces.js";
import { resolvePath } from "../../config/environment.js";
import { asFault, DispatchError } from "../../errors/dispatch.js";
import { isWithin } from "../../projections/workspace.js";
import type { Dispatch } from "../dispatch.js";
import type { RequestOf } from "./requests.js";
import { findTask, recordState } from "./tasks.js";

type Request = RequestOf<"dispatch">;

const ROLE_NAME = /^(?:computer-orchestrator$|project-orchestrator-|orchestrator$)/;

/** Starts an ordinary agent with a prompt, once for each task id. The prompt is not stored. */
export async function startTask(dispatch: Dispatch, herdr: Herdr, allowedRoots: string[], request: Request) {
  const {
    task_id: taskId,
    kind,
    layout = "workspace",
    label = taskId,
    start_timeout_ms: timeout_ms = 30_000,
  } = request;
  if (!request.confirmed)
    throw new DispatchError(
      "confirmation_required",
      "Starting an agent needs --confirmed, which says that the user asked for it.",
    );
  const cwd = allowedFolder(dispatch, request.cwd, allowedRoots);
  const slug = taskId
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 22);
  const name = request.agent_name ?? `oa-${slug}-${randomUUID().slice(0, 6)}`;
  const place = placement(herdr, request, cwd, label);
  const before = await herdr.snapshot();

  const { parent_task_id, discord_thread_id, discord_message_id } = request;
  const details = {
    agent_name: name,
    agent_kind: kind,
    cwd,
    label,
    layout,
    parent_task_id,
    discord_thread_id,
    discord_message_id,
  };
  await dispatch.commit(() => {
    if (findTask(dispatch, taskId)) throw new DispatchError("task_exists", `A task has the id ${taskId} already.`);
    if (ROLE_NAME.test(name) || before.agents.some((agent) => agent.name === name))
      throw new DispatchError("agent_name_in_use", `The name ${name} is a role's, or a live agent's.`);
    return [{ type: "worker.requested", taskId, worker: details }];
  });
  try {
    const { workspace_id, tab_id, pane_id, terminal_id } = await place();
    await dispatch.commit(() => [
      { type: "worker.placed", taskId, place: { workspace_id, tab_id, pane_id, terminal_id } },
    ]);
    const start = await herdr.startAgent({ name, kind, pane_id, args: request.agent_args ?? [], timeout_ms });
    await recordState(dispatch, taskId, "agent_started");
    const agent = await herdr.settledAgent(pane_id, kind, timeout_ms);
    if (agent.agent_status === "blocked")
      throw new DispatchError("agent_blocked", `${name} is asking something in pane ${pane_id}, and was not prompted.`);
    const prompt = await herdr.prompt(name, request.prompt);
    const task = await recordState(dispatch, taskId, prompt.agent.agent_status);
    return { type: "dispatch", task, herdr_snapshot_before: before, start, ready: { agent }, prompt };
  } catch (error) {
    const { code, message } = asFault(error);
    await recordState(dispatch, taskId, "blocked", code);
    throw new DispatchError(
      "dispatch_failed",
      `${code}: ${message} Task ${taskId} is on record, and is not tried again.`,
    );
  }
}

function allowedFolder({ host, env, source }: Dispatch, given: string, allowedRoots: string[]): string {
  const { path } = locate(resolvePath(source.home, given, env));
  if (!host.disk.stat(path)?.isDirectory) throw new DispatchError("path_not_found", `${given} is not a folder.`);
  if (allowedRoots.some((root) => isWithin(path, root))) return path;
  throw new DispatchError("path_not_allowed", `${path} is not under ${allowedRoots.join(" or ")}.`);
}

/** Checks the request's layout now, and gives a function that opens its pane. */
function placement(
  herdr: Herdr,
  { layout, workspace_id, target_pane_id, direction = "right", ratio }: Request,
  cwd: string,
  label: string,
): () => Promise<Pane> {
  const pane = { cwd, focus: false } as const;
  if (layout === "tab" && workspace_id)
    return async () => (await herdr.call("tab.create", { ...pane, label, workspace_id })).root_pane;
  if (layout === "pane" && target_pane_id)
    return async () => (await herdr.call("pane.split", { ...pane, target_pane_id, direction, ratio })).pane;
  if (!layout || layout === "workspace")
    return async () => (await herdr.call("workspace.create", { ...pane, label })).root_pane;
  throw new DispatchError(
    "invalid_request",
    `The ${layout} layout needs ${layout === "tab" ? "workspace_id" : "target_pane_id"}.`,
  );
}
