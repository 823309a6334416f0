import { type Data, isData, valueAt } from "./data.js";
// A coordinator and its workers read the same files, and each needs only the variables of the keys that it acts on.

/** `workerLabels` is absent on the machine that supervises the fleet. */
export interface Side {
  hasCluster: boolean;
  workerLabels?: string[];
}

const WORKER_KEYS = [
  "default_prompt",
  "system_prompt",
  "command",
  "mcp_servers",
  "working_directory",
  "model",
  "plugins",
  "metadata_file",
];
const COORDINATOR_KEYS = [
  "runs_on",
  "schedules",
  "work_source",
  "budget",
  "retry",
  "backoff",
  "web",
  "webhooks",
  "chat",
];
/** Replaces a hook that only the coordinator runs. It never fires, and the hooks after it keep their indexes. */
const PLACEHOLDER_HOOK = { type: "shell", command: ":", on_events: [] };

/** The values of a remote agent whose variables are left for its worker to fill in. */
export function leftToWorkers(written: Data): Data {
  const schedules = Object.entries(isData(written.schedules) ? written.schedules : {});
  return {
    ...Object.fromEntries(WORKER_KEYS.map((key) => [key, written[key]])),
    docker: { env: valueAt(written, ["docker", "env"]), volumes: valueAt(written, ["docker", "volumes"]) },
    schedules: Object.fromEntries(
      schedules.map(([name, schedule]) => [name, { prompt: valueAt(schedule, ["prompt"]) }]),
    ),
  };
}

/** An agent, or a fleet with its defaults, as a worker runs it: locally, on demand, and with only its shell hooks. */
export function withoutCoordination(written: Data): Data {
  const kept = Object.entries(written).filter(([key]) => !COORDINATOR_KEYS.includes(key));
  const { hooks, defaults } = written;
  const shellOnly = (list: unknown) =>
    Array.isArray(list) ? list.map((hook) => (valueAt(hook, ["type"]) === "shell" ? hook : PLACEHOLDER_HOOK)) : list;
  return {
    ...Object.fromEntries(kept),
    ...(isData(hooks) && {
      hooks: Object.fromEntries(Object.entries(hooks).map(([key, list]) => [key, shellOnly(list)])),
    }),
    ...(isData(defaults) && { defaults: withoutCoordination(defaults) }),
  };
}

export function isForWorker({ runs_on }: Data, labels: string[]): boolean {
  return Array.isArray(runs_on) && runs_on.every((label) => labels.includes(String(label)));
}
