import { freeze } from "../../../src/commands/freeze.js";
import { processNumber } from "../../support/fleet-model.js";

export const PROJECT_OF = { a: "p", b: "p", c: "q", d: "q", freshP: "p", freshQ: "q" };

const definition = { entrypoint: ["x"], scope: "s", timeout_seconds: 1, same_day: false, input_env: ["A"] };
const roleOf = (name) => ({ name, kind: "codex", cwd: `/${name}`, args: [] });
const PATHS = ["dags", "dotfiles", "hosts", "idea", "identity", "state", "workspace"];

export function adoptionOf(version) {
  const registry = {
    ...{ computerId: "c", isBound: true, timezone: "UTC", computer: roleOf("computer") },
    ...{ pollSeconds: version, hopTimeoutSeconds: 1, socket: "/socket", stateDir: "/state" },
    projects: ["p", "q"].map((id) => ({ id, label: id, role: roleOf(id), tasks: { t: definition } })),
    paths: Object.fromEntries(PATHS.map((name) => [name, "/"])),
  };
  return { type: "registry.adopted", registry, digest: `d${version}`, source: "/projects.yaml" };
}

export const IMPORTED_PAYLOAD = freeze(adoptionOf(1), { project: "p", task: "t" }, {}, 0);

const [role, taskId, process] = ["project-p", "task-1", processNumber(1)];

/** What the services note of the broker, of roles and of ordinary agents. No decider makes these. */
export const BOOKKEEPING = [
  { type: "broker.started", process },
  { type: "role.starting", role, process },
  { type: "role.placed", role, paneId: "pane", terminal: "t" },
  { type: "role.started", role, generation: { terminal: "t", pid: 1 }, receipt: "r" },
  { type: "role.start_failed", role, code: "timeout" },
  { type: "role.vacated", role, terminal: "t" },
  {
    type: "worker.requested",
    taskId,
    worker: { agent_name: "n", agent_kind: "codex", cwd: "/", label: "l", layout: "tab" },
  },
  { type: "worker.placed", taskId, place: { workspace_id: "w", tab_id: "t", pane_id: "pane", terminal_id: "t" } },
  { type: "worker.observed", taskId, state: "idle" },
];
